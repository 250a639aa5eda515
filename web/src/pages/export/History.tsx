import { History as HistoryIcon, Undo2 } from "lucide-react";
import { Fragment, useState } from "react";

import { useApi } from "../../api";
import { Badge, Button, Card, cx, Empty, formatNumber, formatTime, Loaded, Pager, Table, type Tone } from "../../ui";
import { useOffset, useRanked } from "../review/paging";
import { locationOf } from "../review/places";
import { pastTense, undoStep } from "../review/steps";
import type { Action, History as HistoryPage, RecordedDecision, Step } from "../review/types";
import { Change, Datum, PrefixContext, TermText } from "../review/values";

const pageSize = 25;
const decisionsAtFirst = 3;
const tones: Record<Action, Tone> = {
  keep: "success",
  edit: "accent",
  delete: "danger",
  confirm: "success",
  reject: "neutral",
};

function Content({
  decision: { column, before = {}, after, other_source, other_row, source, row },
}: {
  decision: RecordedDecision;
}) {
  if (other_row !== undefined) return `${source} row ${row} and ${other_source} row ${other_row}`;
  const isTriple = column === null && Object.keys(before).join() === "subject,predicate,object,graph";
  const field = isTriple ? "object" : column;
  if (field === null) {
    return Object.entries(before).map(([name, value], at) => (
      <Fragment key={name}>
        {at > 0 && <span className="muted">, </span>}
        <Datum value={value} isTerm={false} />
      </Fragment>
    ));
  }
  return (
    <>
      <span className="muted">
        {isTriple ? (
          <>
            <TermText term={before.subject!} /> <TermText term={before.predicate!} />
          </>
        ) : (
          column
        )}
      </span>{" "}
      <Change
        from={<Datum value={before[field]} isTerm={isTriple} />}
        to={after && <Datum value={after[field]} isTerm={isTriple} />}
      />
    </>
  );
}

function StepRow({ step }: { step: Step }) {
  const [whole, setWhole] = useState(false);
  const [busy, setBusy] = useState(false);
  const shown = step.undoes ? [] : step.decisions.slice(0, whole ? undefined : decisionsAtFirst);
  const more = step.undoes ? 0 : step.count - shown.length;
  function undo(): void {
    setBusy(true);
    void undoStep(step.step).then(() => setBusy(false));
  }
  return (
    <tr className={cx(step.undone_by !== null && "export-undone")}>
      <th scope="row" className="muted">
        {step.step}
      </th>
      <td className="muted">{formatTime(step.time)}</td>
      <td>
        <div className="stack tight">
          {step.undoes !== null && <span className="muted">Undid step {step.undoes}</span>}
          {shown.map((decision, at) => (
            <div key={at} className="row export-decision">
              <Badge tone={tones[decision.action]}>{pastTense[decision.action]}</Badge>
              <span className="grow truncate">
                <Content decision={decision} />
              </span>
              <span className="muted small">{locationOf(decision)}</span>
            </div>
          ))}
          {more > 0 && (
            <div className="row muted small">
              and {formatNumber(more)} more
              {whole ? (
                ", which the download has"
              ) : (
                <Button size="small" variant="ghost" onClick={() => setWhole(true)}>
                  Show
                </Button>
              )}
            </div>
          )}
          {step.note && <q className="muted value">{step.note}</q>}
        </div>
      </td>
      <td className="number">
        {step.undone_by !== null && <span className="muted small">Undone by {step.undone_by}</span>}
        {step.undone_by === null && step.undoes === null && (
          <Button size="small" icon={Undo2} busy={busy} aria-label={`Undo step ${step.step}`} onClick={undo}>
            Undo
          </Button>
        )}
      </td>
    </tr>
  );
}

export function History() {
  const [offset, onOffset] = useOffset();
  const query = useApi<HistoryPage>("/decisions", { offset, limit: pageSize }, { keep: true });
  const prefixes = useRanked("/suspects", { limit: 0 }).data?.prefixes ?? {};
  const total = query.data?.total ?? 0;
  return (
    <Card
      title="History"
      description="Everyone's steps, the newest first."
      flush
      footer={
        (total > pageSize || offset > 0) && <Pager offset={offset} limit={pageSize} total={total} onOffset={onOffset} />
      }
    >
      <Loaded query={query}>
        {({ steps }) =>
          total === 0 ? (
            <Empty icon={HistoryIcon} title="No decisions yet">
              What you keep, edit or delete is listed here, and can be undone.
            </Empty>
          ) : (
            <PrefixContext value={prefixes}>
              <Table label="Steps" className="export-history">
                <thead>
                  <tr>
                    <th>Step</th>
                    <th>Time</th>
                    <th>Decisions</th>
                    <th>
                      <span className="visually-hidden">Undo</span>
                    </th>
                  </tr>
                </thead>
                <tbody>
                  {steps.map((step) => (
                    <StepRow key={step.step} step={step} />
                  ))}
                </tbody>
              </Table>
            </PrefixContext>
          )
        }
      </Loaded>
    </Card>
  );
}
