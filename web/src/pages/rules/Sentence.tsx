import type { ReactNode } from "react";

/** A rule's English. Left alone, a line could break between a variable and its question mark. */
export function Sentence({ text }: { text: string }): ReactNode {
  return text.split(/(?<=\s)(\?\w+)/).map((part, index) =>
    index % 2 === 0 ? (
      part
    ) : (
      <code key={index} className="rules-variable">
        {part}
      </code>
    ),
  );
}
