import { Check, Pencil, Trash2, WandSparkles, X } from "lucide-react";
import { useState } from "react";

import { Button, Dialog, Field, formatNumber, IconButton, Input, plural } from "../../ui";
import { hasSuggestion, hasValue } from "./places";
import type { Ticks } from "./ticks";
import type { Suspect, Verdict } from "./types";

interface VerdictsProps {
  suspect: Suspect;
  onVerdict: (verdict: Verdict) => void;
  onEdit: () => void;
}

export function Verdicts({ suspect, onVerdict, onEdit }: VerdictsProps) {
  return (
    <div className="row wrap" role="group" aria-label="Decide">
      {hasSuggestion(suspect) && (
        <Button variant="primary" icon={WandSparkles} shortcut="A" onClick={() => onVerdict("accept")}>
          Accept suggestion
        </Button>
      )}
      <Button icon={Check} shortcut="C" title="It is correct as it stands" onClick={() => onVerdict("keep")}>
        Keep
      </Button>
      {hasValue(suspect) && (
        <Button icon={Pencil} shortcut="E" onClick={onEdit}>
          Edit
        </Button>
      )}
      <Button variant="danger" icon={Trash2} shortcut="D" onClick={() => onVerdict("delete")}>
        {suspect.triple ? "Delete triple" : "Delete row"}
      </Button>
    </div>
  );
}

interface BulkBarProps {
  ticks: Ticks;
  matching: number;
  onVerdict: (verdict: Verdict) => void;
}

export function BulkBar({ ticks, matching, onVerdict }: BulkBarProps) {
  const count = ticks.everything ? matching : ticks.suspects.length;
  const canAccept = ticks.everything || ticks.suspects.some(hasSuggestion);
  return (
    <div className="review-bulk" role="group" aria-label="Decide on the selection">
      <div className="row">
        <strong role="status">{formatNumber(count)} selected</strong>
        {count < matching && (
          <Button variant="ghost" size="small" onClick={ticks.tickEverything}>
            Select all {formatNumber(matching)}
          </Button>
        )}
        <span className="grow" />
        <IconButton icon={X} label="Clear the selection" size="small" onClick={() => ticks.set([])} />
      </div>
      <div className="row wrap tight">
        <Button variant="primary" size="small" shortcut="A" disabled={!canAccept} onClick={() => onVerdict("accept")}>
          Accept suggestions
        </Button>
        <Button size="small" shortcut="C" onClick={() => onVerdict("keep")}>
          Keep
        </Button>
        <Button variant="danger" size="small" shortcut="D" onClick={() => onVerdict("delete")}>
          Delete
        </Button>
      </div>
    </div>
  );
}

const wording: Record<Verdict, { question: string; effect: string; button: string }> = {
  accept: {
    question: "Accept the suggestions for",
    effect:
      "Each takes its suggested value, or is deleted where that is suggested. Those without a suggestion stay in the list.",
    button: "Accept all",
  },
  keep: { question: "Keep", effect: "They are marked as correct, and leave the list.", button: "Keep all" },
  delete: {
    question: "Delete the records of",
    effect: "Every row or triple that holds one of them is deleted whole.",
    button: "Delete all",
  },
};

interface ConfirmProps {
  verdict: Verdict;
  count: number;
  onConfirm: (note: string) => Promise<unknown>;
  onClose: () => void;
}

/** Asked before a step reaches suspects that are not on the screen. */
export function ConfirmEverything({ verdict, count, onConfirm, onClose }: ConfirmProps) {
  const [note, setNote] = useState("");
  const [busy, setBusy] = useState(false);
  const { question, effect, button } = wording[verdict];
  function submit(): void {
    if (busy) return;
    setBusy(true);
    void onConfirm(note).then(onClose);
  }
  return (
    <Dialog
      title={`${question} ${plural(count, "suspect")}?`}
      description={`${effect} This is one step, which you can undo.`}
      onClose={onClose}
      onSubmit={submit}
      footer={
        <>
          <Button onClick={onClose}>Cancel</Button>
          <Button type="submit" variant={verdict === "delete" ? "danger" : "primary"} busy={busy}>
            {button}
          </Button>
        </>
      }
    >
      <Field label="Note" hint="Optional. It is kept in the history.">
        <Input value={note} onValue={setNote} />
      </Field>
    </Dialog>
  );
}
