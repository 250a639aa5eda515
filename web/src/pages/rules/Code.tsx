import type { ReactNode } from "react";

import { nextToken, startState } from "./editor/tokens";

/** Statements in colour, to be read only. */
export function Code({ text }: { text: string }) {
  const state = startState();
  const parts: ReactNode[] = [];
  for (let at = 0; at < text.length;) {
    const [size, kind] = nextToken(text.slice(at), state);
    const token = text.slice(at, at + size);
    parts.push(
      kind ? (
        <span key={at} style={{ color: `var(--code-${kind})` }}>
          {token}
        </span>
      ) : (
        token
      ),
    );
    at += size;
  }
  return <pre>{parts}</pre>;
}
