import { useMemo, useState, type ReactNode } from "react";

import { Button, Dialog } from "../../ui";
import { Code } from "./Code";
import { CodeEditor } from "./editor/CodeEditor";
import { nameProblem, ruleText, splitRule, tolerateProblem } from "./heading";
import { HeadingFields } from "./HeadingFields";
import { isSound, PreviewPane } from "./PreviewPane";
import { namesOf, prefixesOf, usePreview, vocabularyOf } from "./queries";
import type { Diagnostic, Outline } from "./types";

interface Props {
  outline: Outline;
  name: string;
  text: string;
  /** Statements that it needs and that the file may lack. */
  needs?: string[];
  notice: ReactNode;
  saveLabel: string;
  busy: boolean;
  onSave: (text: string) => void;
  onClose: () => void;
}

function movedUp(diagnostics: Diagnostic[], lines: number): Diagnostic[] {
  return diagnostics.flatMap(({ line, end_line, ...rest }) =>
    line !== null && line > lines ? [{ ...rest, line: line - lines, end_line: (end_line ?? line) - lines }] : [],
  );
}

/** Edits one statement, and tries it on the data meanwhile. */
export function EditDialog({ outline, name, text, needs = [], notice, saveLabel, busy, onSave, onClose }: Props) {
  const [original] = useState(() => splitRule(text));
  const [heading, setHeading] = useState(original?.heading);
  const [body, setBody] = useState(original?.body ?? text);
  const taken = namesOf(outline, "rule", "map").filter((other) => other !== name);
  const headingIsSound = !heading || !(nameProblem(heading.name, taken) ?? tolerateProblem(heading.tolerate));

  // The body gets lines of its own, so that the places of its mistakes carry over to the editor.
  const tried = headingIsSound ? heading : original?.heading;
  const before = [...needs, ...(tried ? [ruleText(tried, "").trimEnd()] : [])].map((line) => `${line}\n`).join("");
  const preview = usePreview(before + body);
  const found = preview.current ? preview.data?.diagnostics : undefined;
  const diagnostics = useMemo(() => found && movedUp(found, before.split("\n").length - 1), [found, before]);

  const ready = headingIsSound && body.trim() !== "" && isSound(preview);
  const save = (): void => {
    if (ready && !busy) onSave(heading ? ruleText(heading, body.trim()) : body);
  };
  return (
    <Dialog
      title={`Edit ${name}`}
      size="wide"
      onClose={onClose}
      onSubmit={save}
      footer={
        <>
          <Button onClick={onClose}>Cancel</Button>
          <Button type="submit" variant="primary" disabled={!ready} busy={busy}>
            {saveLabel}
          </Button>
        </>
      }
    >
      {notice}
      {heading && <HeadingFields heading={heading} taken={taken} onChange={setHeading} />}
      {needs.length > 0 && <Code text={needs.join("\n")} />}
      <CodeEditor
        label={heading ? "What must hold" : "Statement"}
        value={body}
        diagnostics={diagnostics}
        vocabulary={vocabularyOf(outline)}
        onChange={setBody}
        onSave={save}
      />
      {(before || body) && <PreviewPane preview={preview} prefixes={prefixesOf(outline)} />}
    </Dialog>
  );
}
