import { CircleAlert, CircleCheck } from "lucide-react";
import { useEffect, useRef, useState } from "react";

import { api, ApiError, useAction } from "../../../api";
import { useParam } from "../../../router";
import { Badge, baseName, Button, Card, Diagnostics, Notice, plural, toast, useHotkeys } from "../../../ui";
import { useLive, vocabularyOf } from "../queries";
import type { Diagnostic, Outline } from "../types";
import { CodeEditor, type CodeEditorHandle } from "./CodeEditor";
import { isClash, merge, mergedText, type MergePart } from "./merge";
import { MergeDialog } from "./MergeDialog";
import { updateUnsaved, useUnsaved, type Unsaved } from "./unsaved";

/** The editor's lines end in \n, whatever the file's do. */
const editable = ({ text }: Outline): string => text.replace(/\r\n?/g, "\n");

interface Conflict {
  parts: MergePart[];
  theirs: Outline;
}

const onTopOf = (file: Outline, text: string): Unsaved => ({ text, base: editable(file), revision: file.revision });

function Mistakes({ mistakes, onGoTo }: { mistakes: Diagnostic[]; onGoTo: CodeEditorHandle["goTo"] }) {
  return (
    <ul className="plain-list rules-mistakes" aria-label="Mistakes">
      {mistakes.map(({ file, line, column, message, hint }, index) => (
        <li key={index}>
          <button
            type="button"
            disabled={file !== null || line === null}
            onClick={() => onGoTo(line ?? 1, column ?? 1)}
          >
            <CircleAlert />
            <span className="grow">
              {message} <span className="muted">{hint && `— ${hint}`}</span>
            </span>
            <span className="muted small">
              {[file && baseName(file), line && `line ${line}`].filter(Boolean).join(", ")}
            </span>
          </button>
        </li>
      ))}
    </ul>
  );
}

export function FileEditor({ outline }: { outline: Outline }) {
  const unsaved = useUnsaved();
  const text = unsaved?.text ?? editable(outline);
  const checked = useLive<Outline>("/rules/diagnostics", text);
  const mistakes = checked.data?.diagnostics ?? [];
  const [conflict, setConflict] = useState<Conflict | null>(null);

  const editor = useRef<CodeEditorHandle>(null);
  const [line] = useParam("line");
  useEffect(() => {
    if (line) editor.current?.goTo(Number(line) || 1, 1);
  }, [line]);

  /** Saves `mine`, with whatever others have saved meanwhile merged in. Gives the file, or else what clashes. */
  async function write(mine: Unsaved): Promise<Outline | Conflict> {
    const spelt = outline.text.includes("\r\n") ? mine.text.replaceAll("\n", "\r\n") : mine.text;
    try {
      return await api.put<Outline>("/rules", { text: spelt, revision: mine.revision });
    } catch (error) {
      if (!(error instanceof ApiError) || error.status !== 409) throw error;
      const theirs = await api.get<Outline>("/rules");
      if (theirs.revision === mine.revision) throw error;
      const parts = merge(mine.base, mine.text, editable(theirs));
      return parts.some(isClash) ? { parts, theirs } : write(onTopOf(theirs, mergedText(parts, [])));
    }
  }

  const saving = useAction(write, {
    onSuccess(outcome, sent) {
      if ("parts" in outcome) return setConflict(outcome);
      const saved = editable(outcome);
      // The user may have typed on while it was being saved.
      updateUnsaved((now) => now && onTopOf(outcome, mergedText(merge(sent.text, now.text, saved), [])));
      toast.success(saved === sent.text ? "Saved" : "Saved, together with someone else's changes");
    },
  });
  const save = (): void => {
    if (unsaved && !saving.isPending) saving.mutate(unsaved);
  };
  useHotkeys({ "mod+s": save });

  function discard(): void {
    updateUnsaved(() => null);
    toast("Changes discarded", { action: { label: "Undo", onClick: () => updateUnsaved(() => unsaved) } });
  }

  function resolve(theirs: Outline, merged: string): void {
    const mine = onTopOf(theirs, merged);
    setConflict(null);
    updateUnsaved(() => mine);
    saving.mutate(mine);
  }

  return (
    <>
      {unsaved && unsaved.revision !== outline.revision && !saving.isPending && (
        <Notice tone="warning" title="The file has changed since you began to edit">
          Saving merges those changes with yours, and asks where they clash.
        </Notice>
      )}
      <Diagnostics error={checked.error} />
      <Card
        flush
        className="rules-file"
        title={baseName(outline.file)}
        actions={
          <>
            <span role="status" className="row">
              {checked.data && (
                <Badge tone={mistakes.length > 0 ? "danger" : "success"}>
                  {mistakes.length > 0 ? <CircleAlert /> : <CircleCheck />}
                  {mistakes.length > 0 ? plural(mistakes.length, "mistake") : "No mistakes"}
                </Badge>
              )}
            </span>
            <Button disabled={!unsaved} onClick={discard}>
              Discard
            </Button>
            <Button variant="primary" disabled={!unsaved} busy={saving.isPending} onClick={save}>
              Save
            </Button>
          </>
        }
      >
        <CodeEditor
          ref={editor}
          whole
          label="Rules file"
          value={text}
          diagnostics={checked.current ? checked.data?.diagnostics : undefined}
          vocabulary={vocabularyOf(checked.data ?? outline)}
          onChange={(typed) => updateUnsaved((now) => ({ ...(now ?? onTopOf(outline, typed)), text: typed }))}
          onSave={save}
        />
        {mistakes.length > 0 && <Mistakes mistakes={mistakes} onGoTo={(...place) => editor.current?.goTo(...place)} />}
      </Card>
      {conflict && (
        <MergeDialog
          parts={conflict.parts}
          onMerged={(merged) => resolve(conflict.theirs, merged)}
          onClose={() => setConflict(null)}
        />
      )}
    </>
  );
}
