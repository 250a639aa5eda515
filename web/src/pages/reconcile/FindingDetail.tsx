import { useState } from "react";

import { useApi } from "../../api";
import { cx, Loaded, Notice, Pager, plural, Table, Value } from "../../ui";
import { kinds, type Finding, type FindingPage, type Place } from "./types";

const blockedPerPage = 10;

/** What tells the finding's row from the others. */
export function RowName({ finding }: { finding: Finding }) {
  const cells = [finding.key, finding.expected, finding.actual].find((it) => it && Object.keys(it).length > 0);
  return (
    <span className="reconcile-key">
      {Object.entries(cells ?? {}).map(([column, value]) => (
        <span key={column}>
          <span className="muted">{column}</span> <Value>{value}</Value>{" "}
        </span>
      ))}
    </span>
  );
}

function placesText(places: Place[]): string {
  return places.map(({ source, file, row, line }) => (line ? `${file}:${line}` : `${source} row ${row}`)).join(", ");
}

function Comparison({ finding: { finding, expected, actual, differences } }: { finding: Finding }) {
  const differing = Object.fromEntries(differences.map((it) => [it.column, it.actual]));
  const found = actual ?? (differences.length > 0 ? differing : null);
  const sides = [
    { title: finding === "source_conflict" ? "The first source row" : "The sources say", cells: expected },
    { title: finding === "source_conflict" ? "The second" : "The warehouse has", cells: found },
  ].filter((side) => side.cells);
  const columns = Object.keys({ ...expected, ...found });
  return (
    <Table label="Values">
      <thead>
        <tr>
          <th aria-label="Side" />
          {columns.map((column) => (
            <th key={column}>{column}</th>
          ))}
        </tr>
      </thead>
      <tbody>
        {sides.map(({ title, cells }) => (
          <tr key={title}>
            <th scope="row">{title}</th>
            {columns.map((column) => {
              const differs = Object.hasOwn(differing, column);
              return (
                <td
                  key={column}
                  className={cx(differs && (cells === expected ? "reconcile-right" : "reconcile-wrong"))}
                >
                  {Object.hasOwn(cells!, column) && <Value>{cells![column]}</Value>}
                  {differs && <span className="visually-hidden"> (differs)</span>}
                </td>
              );
            })}
          </tr>
        ))}
      </tbody>
    </Table>
  );
}

function Blocked({ cause }: { cause: Finding }) {
  const [offset, setOffset] = useState(0);
  const query = { cause: cause.id, offset, limit: blockedPerPage };
  const page = useApi<FindingPage>("/reconcile/findings", query, { keep: true });
  return (
    <div className="stack tight">
      <strong>{plural(cause.blocks, "row")} cannot be checked until this is mended</strong>
      <Loaded query={page}>
        {({ total, findings }) => (
          <>
            <ul className="plain-list stack tight" aria-label="Blocked rows">
              {findings.map((finding) => (
                <li key={finding.id} className="row wrap">
                  {finding.target} <RowName finding={finding} />
                  <span className="muted small">from {placesText(finding.source_rows)}</span>
                </li>
              ))}
            </ul>
            {total > blockedPerPage && <Pager {...query} total={total} onOffset={setOffset} />}
          </>
        )}
      </Loaded>
    </div>
  );
}

export function FindingDetail({ finding }: { finding: Finding }) {
  const facts = {
    "Source rows": placesText(finding.source_rows),
    "Warehouse rows": placesText(finding.rows),
    Map: finding.map,
  };
  return (
    <div className="reconcile-detail stack">
      <p>{kinds[finding.finding].meaning}</p>
      <Comparison finding={finding} />
      {finding.hint && <Notice tone="neutral">{finding.hint}</Notice>}
      <dl className="reconcile-facts">
        {Object.entries(facts)
          .filter(([, text]) => text)
          .map(([label, text]) => (
            <div key={label}>
              <dt className="muted">{label}</dt>
              <dd>{text}</dd>
            </div>
          ))}
      </dl>
      {finding.blocks > 0 && <Blocked cause={finding} />}
    </div>
  );
}
