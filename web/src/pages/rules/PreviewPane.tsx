import { CircleAlert, CircleCheck } from "lucide-react";
import { useState } from "react";

import { Badge, capitalise, Diagnostics, formatNumber, Loading, plural, Segmented } from "../../ui";
import { Examples, FirstRows } from "./Examples";
import type { Live } from "./queries";
import { Sentence } from "./Sentence";
import type { Prefix, Preview, RulePreview, Sample, ViewPreview } from "./types";

function Verdict({ rule }: { rule: RulePreview }) {
  if (rule.status === "error" || rule.status === "not_run") return <Badge tone="warning">Could not be tried</Badge>;
  if (rule.matches === 0) return <Badge>Applies to nothing in the data</Badge>;
  return rule.violations === 0 ? (
    <Badge tone="success">
      <CircleCheck />
      Nothing breaks it
    </Badge>
  ) : (
    <Badge tone={rule.status === "warn" ? "warning" : "danger"}>
      <CircleAlert />
      {rule.rows > 0 ? `Violations involve ${formatNumber(rule.rows)} of ${plural(rule.table_rows, "row")}` : "Broken"}
    </Badge>
  );
}

function RuleResult({ rule, prefixes }: { rule: RulePreview; prefixes: Prefix[] }) {
  const [wanted, setWanted] = useState("violations");
  const lists = [
    { value: "violations", label: "Violations", count: rule.violations, examples: rule.examples },
    { value: "matches", label: "Matches", count: rule.matches ?? 0, examples: rule.match_examples },
  ].filter(({ examples }) => examples.length > 0);
  const shown = lists.find(({ value }) => value === wanted) ?? lists[0];
  return (
    <>
      <div className="row wrap">
        <div className="grow" role="status">
          <Verdict rule={rule} />
        </div>
        {shown && lists.length > 1 && (
          <Segmented label="Examples" options={lists} value={shown.value} onValue={setWanted} />
        )}
      </div>
      {shown && <Examples label={shown.label} examples={shown.examples} prefixes={prefixes} />}
      {rule.notes.map((note) => (
        <p key={note} className="muted small">
          {capitalise(note)}
        </p>
      ))}
    </>
  );
}

function ViewResult({ view, prefixes }: { view: ViewPreview; prefixes: Prefix[] }) {
  return (
    <>
      <div role="status">
        <Badge tone="accent">{plural(view.rows, "match", "matches")}</Badge>
      </div>
      {view.rows > 0 && <FirstRows view={view} prefixes={prefixes} />}
    </>
  );
}

function sampleNote({ source, rows, of }: Sample): string {
  const part = of === null ? `the first ${plural(rows, "row")}` : `${formatNumber(rows)} of the ${plural(of, "row")}`;
  return `Tried on ${part} of ${source}. A run checks them all.`;
}

export function isSound({ data, error, current }: Live<Preview>): boolean {
  return !current || (!error && data?.diagnostics.length === 0);
}

interface Props {
  preview: Live<Preview>;
  prefixes: Prefix[];
  /** False where the rule's English is on the screen already. */
  english?: boolean;
}

/** What a draft's rule finds in the data; or, if it has none, its view. */
export function PreviewPane({ preview: { data, error, current }, prefixes, english = true }: Props) {
  if (error) return <Diagnostics error={error} />;
  if (!data) return <Loading label="Trying it on the data" />;
  const rule = data.rules.at(-1);
  const view = data.views.at(-1);
  const sentence = english && (rule ?? view)?.english;
  // Lines and columns would be those of a text that the user does not see as a whole.
  const mistakes = data.diagnostics.map(({ code, message, hint }) => ({ code, message, hint }));
  return (
    <div className="rules-preview stack" aria-busy={!current}>
      <Diagnostics errors={mistakes} />
      {mistakes.length === 0 && (
        <>
          {sentence && (
            <p className="rules-sentence">
              <Sentence text={sentence} />
            </p>
          )}
          {rule ? (
            <RuleResult rule={rule} prefixes={prefixes} />
          ) : (
            view && <ViewResult view={view} prefixes={prefixes} />
          )}
          {data.sampled.map((sample) => (
            <p key={sample.source} className="muted small">
              {sampleNote(sample)}
            </p>
          ))}
        </>
      )}
    </div>
  );
}
