import { WandSparkles } from "lucide-react";
import { use, useRef, useState, type FocusEvent } from "react";

import { api } from "../../api";
import { Button, Diagnostics, Dialog, Field, Input, Notice, Select, TextArea, type Option } from "../../ui";
import { decisionOn, locationOf, nameOf } from "./places";
import { isConflict, takeStep } from "./steps";
import { annotationOf, parseTerm, spellTerm, xsd, type Term } from "./terms";
import type { Place, Prefixes, SuspectDetail } from "./types";
import { Datum, PrefixContext } from "./values";

export type Editable = Place & { suggestion?: string | null };

const usualKinds = ["", "iri", ...["integer", "decimal", "double", "boolean", "date"].map((t) => `^^<${xsd}${t}>`)];
const kindNames: Record<string, string> = { "": "Text", iri: "Link (IRI)", blank: "Blank node" };

function kindOptions(terms: Term[], prefixes: Prefixes): Option[] {
  return [...new Set([...usualKinds, ...terms.map(({ kind }) => kind)])].map((kind) => ({
    value: kind,
    label: kindNames[kind] ?? annotationOf({ kind, text: "" }, prefixes),
  }));
}

async function valueNow({ source, row, column }: Place): Promise<string | null> {
  const now = (await api.get<SuspectDetail>("/suspects/detail", { source, row, column, limit: 0 })).row;
  return now.triple?.object ?? now.cells.find((cell) => cell.column === column)?.value ?? null;
}

interface EditDialogProps {
  place: Editable;
  onSaved: () => void;
  onClose: () => void;
}

export function EditDialog({ place, onSaved, onClose }: EditDialogProps) {
  const prefixes = use(PrefixContext);
  const isTerm = place.triple !== undefined;
  const read = (value: string | null): Term => (isTerm && value ? parseTerm(value) : { kind: "", text: value ?? "" });
  const original = read(place.value);
  const suggested = place.suggestion == null ? undefined : read(place.suggestion);

  const [draft, setDraft] = useState(suggested ?? original);
  const [note, setNote] = useState("");
  const [theirs, setTheirs] = useState<{ value: string | null }>();
  const [error, setError] = useState<unknown>();
  const [busy, setBusy] = useState(false);
  const form = useRef<HTMLDivElement>(null);

  const seen = { ...place, ...theirs };
  const isDraft = (term: Term): boolean => term.kind === draft.kind && term.text === draft.text;
  const unchanged = isDraft(read(seen.value));

  async function save(): Promise<void> {
    if (busy || unchanged) return;
    setBusy(true);
    setError(undefined);
    try {
      const decision = decisionOn(seen, "edit", isTerm ? spellTerm(draft) : draft.text);
      await takeStep({ decisions: [decision], note: note || undefined });
      onSaved();
      onClose();
    } catch (refusal) {
      const value = isConflict(refusal) ? await valueNow(place).catch(() => undefined) : undefined;
      if (value === undefined || value === seen.value) setError(refusal);
      else setTheirs({ value });
      setBusy(false);
    }
  }

  function takeSuggestion(): void {
    setDraft(suggested!);
    form.current?.querySelector<HTMLElement>("[data-autofocus]")?.focus();
  }

  const control = {
    "data-autofocus": true,
    value: draft.text,
    onValue: (text: string) => setDraft({ ...draft, text }),
    onFocus: (event: FocusEvent<HTMLInputElement | HTMLTextAreaElement>) => event.target.select(),
  };
  // A one-line field would drop the line breaks.
  const hasLines = [original, suggested].some((term) => term && /[\r\n]/.test(term.text));
  return (
    <Dialog
      title={`Edit ${nameOf(place, prefixes)}`}
      description={locationOf(place)}
      onClose={onClose}
      onSubmit={() => void save()}
      footer={
        <>
          <Button onClick={onClose}>{theirs ? "Leave theirs" : "Cancel"}</Button>
          <Button type="submit" variant="primary" busy={busy} disabled={unchanged}>
            {theirs ? "Replace with mine" : "Save"}
          </Button>
        </>
      }
    >
      {theirs && (
        <Notice tone="warning" title="Someone else changed this while you were editing">
          {unchanged
            ? "They chose the same value as you, so there is nothing left to save."
            : "Yours has not been saved. If you replace their value, it stays in the history."}
        </Notice>
      )}
      <dl className="review-facts">
        <dt>{theirs ? "It was" : "It is now"}</dt>
        <dd>
          <Datum value={place.value} isTerm={isTerm} />
        </dd>
        {theirs && (
          <>
            <dt>Their value</dt>
            <dd>
              <Datum value={theirs.value} isTerm={isTerm} />
            </dd>
          </>
        )}
        {suggested && (
          <>
            <dt>Suggested</dt>
            <dd className="row">
              <span className="review-new grow">
                <Datum value={place.suggestion} isTerm={isTerm} />
              </span>
              <Button size="small" icon={WandSparkles} disabled={isDraft(suggested)} onClick={takeSuggestion}>
                Use suggestion
              </Button>
            </dd>
          </>
        )}
      </dl>
      <div ref={form} className="review-fields">
        <Field label="New value" className="grow" hint={!isTerm && "Leave it empty to clear the cell."}>
          {hasLines ? <TextArea rows={4} {...control} /> : <Input {...control} />}
        </Field>
        {isTerm && (
          <Field label="Kind">
            <Select
              options={kindOptions([original, suggested ?? original], prefixes)}
              value={draft.kind}
              onValue={(kind) => setDraft({ ...draft, kind })}
            />
          </Field>
        )}
      </div>
      <Field label="Note" hint="Optional. It is kept in the history.">
        <Input value={note} onValue={setNote} />
      </Field>
      <Diagnostics error={error} />
    </Dialog>
  );
}
