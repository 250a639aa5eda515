import { ArrowLeft, FileText, Pencil } from "lucide-react";
import { use, useState, type ReactNode } from "react";

import { Badge, baseName, Button, capitalise, cx, Loaded, Pager, plural, Value } from "../../ui";
import type { Editable } from "./EditDialog";
import { Hypergraph } from "./Hypergraph";
import { useRanked } from "./paging";
import { hasValue, heatOf, locationOf, nameOf } from "./places";
import { SuspectValue } from "./SuspectList";
import type { Row, Suspect, SuspectDetail } from "./types";
import { PrefixContext } from "./values";
import { Violations } from "./Violations";

const pageSize = 20;
const seriesCount = 6;

function RowCells({ row, suspect, onEdit }: { row: Row; suspect: Suspect; onEdit: (place: Editable) => void }) {
  const { source, file, line } = row;
  return (
    <ul className="review-cells plain-list">
      {row.cells.map(({ column, value }) => (
        <li key={column}>
          <button
            type="button"
            title={`Edit ${column}`}
            onClick={() =>
              onEdit(column === suspect.column ? suspect : { source, row: row.row, file, line, column, value })
            }
          >
            <span className="row muted small">
              <span className="grow truncate">{column}</span>
              <Pencil />
            </span>
            <span className={cx("truncate", column === suspect.column && "review-culprit")}>
              <Value>{value}</Value>
            </span>
          </button>
        </li>
      ))}
    </ul>
  );
}

interface EvidenceProps {
  suspect: Suspect;
  mostViolations: number;
  onOpen: (node: Suspect) => void;
  onEdit: (place: Editable) => void;
}

function Evidence({ suspect, mostViolations, onOpen, onEdit, wanted }: EvidenceProps & { wanted: boolean }) {
  const [offset, setOffset] = useState(0);
  const { source, row, column } = suspect;
  const params = { source, row, column, offset, limit: pageSize };
  const query = useRanked<SuspectDetail>(wanted ? "/suspects/detail" : null, params);
  if (query.data && offset > 0 && offset >= query.data.total) setOffset(0);
  return (
    <Loaded query={query} label="Finding its violations">
      {(detail) => {
        const seriesOf = (rule: string): number =>
          (Math.max(
            0,
            detail.rules.findIndex(({ name }) => name === rule),
          ) %
            seriesCount) +
          1;
        const byRule = Map.groupBy(detail.violations, (violation) => violation.rule);
        return (
          <>
            {detail.graph.edges.length > 0 && (
              <section aria-label="What it conflicts with">
                <h3>What it conflicts with</h3>
                <Hypergraph
                  graph={detail.graph}
                  total={Math.max(detail.total, suspect.violations)}
                  seriesOf={seriesOf}
                  mostViolations={mostViolations}
                  onOpen={onOpen}
                />
              </section>
            )}
            <section aria-label="Violations">
              <div className="row">
                <h3 className="grow">Violations</h3>
                {detail.total > pageSize && (
                  <Pager offset={offset} limit={pageSize} total={detail.total} onOffset={setOffset} />
                )}
              </div>
              {detail.total === 0 && <p className="muted">It is in no violation.</p>}
              {[...byRule].map(([rule, violations]) => (
                <div key={rule} className="stack tight">
                  <p>
                    <strong className="review-rule" data-series={seriesOf(rule)}>
                      {rule}
                    </strong>{" "}
                    <span className="muted">{detail.rules.find(({ name }) => name === rule)?.english}</span>
                  </p>
                  <Violations rule={rule} violations={violations} row={detail.row} column={column} />
                </div>
              ))}
              {detail.truncated && (
                <p className="muted small">Only the first {plural(detail.total, "violation")} can be listed.</p>
              )}
            </section>
            {detail.row.cells.length > 0 && (
              <section aria-label="Its row">
                <h3>Its row</h3>
                <RowCells row={detail.row} suspect={suspect} onEdit={onEdit} />
              </section>
            )}
          </>
        );
      }}
    </Loaded>
  );
}

interface DetailProps extends EvidenceProps {
  /** False while the user is only passing through, so that the server is not asked about each suspect. */
  wanted: boolean;
  actions: ReactNode;
  onBack?: () => void;
}

export function Detail({ actions, onBack, ...evidence }: DetailProps) {
  const { suspect, mostViolations } = evidence;
  const prefixes = use(PrefixContext);
  const { file, line, source, row } = suspect;
  return (
    <>
      <header className="review-summary">
        <div className="row">
          {onBack && (
            <Button size="small" icon={ArrowLeft} onClick={onBack}>
              Back
            </Button>
          )}
          <h2 className="truncate">{nameOf(suspect, prefixes)}</h2>
          <span className="row tight grow muted small review-file" title={file ?? undefined}>
            <FileText />
            <span className="truncate">
              {file ? baseName(file) : source}, {line ? `line ${line}` : `row ${row}`}
            </span>
          </span>
          {suspect.likely && <Badge tone="accent">Likely wrong</Badge>}
          <span className="review-heat" data-heat={heatOf(suspect.violations, mostViolations)}>
            {plural(suspect.violations, "violation")}
          </span>
        </div>
        <div className="review-headline">
          {hasValue(suspect) ? <SuspectValue suspect={suspect} /> : locationOf(suspect)}
        </div>
        {suspect.reason && <p className="muted">{capitalise(suspect.reason)}.</p>}
        {actions}
      </header>
      <div className="review-evidence" tabIndex={0} role="group" aria-label="Evidence">
        <Evidence {...evidence} />
      </div>
    </>
  );
}
