import { cx, plural, Table, Value } from "../../ui";
import { locationOf, rowKeyOf } from "./places";
import type { Row, Violation } from "./types";
import { TermText } from "./values";

interface RowsProps {
  label: string;
  /** The rows of each violation. */
  groups: Row[][];
  own: Row;
  column?: string | null;
}

function Location({ row }: { row: Row }) {
  return (
    <th scope="row" className="narrow muted small" title={row.file ?? undefined}>
      {locationOf(row)}
    </th>
  );
}

/** Rows of one source. The columns that the rule reads come first. */
function CellRows({ label, groups, own, column }: RowsProps) {
  const rows = groups.flat();
  const isRead = (at: number): boolean => rows.some((row) => row.cells[at]?.involved);
  const all = [...rows[0]!.cells.keys()];
  const order = [...all.filter(isRead), ...all.filter((at) => !isRead(at))];
  return (
    <Table label={label} className="review-rows" tabIndex={0}>
      <thead>
        <tr>
          <th>{rows[0]!.source}</th>
          {order.map((at) => (
            <th key={at}>{rows[0]!.cells[at]!.column}</th>
          ))}
        </tr>
      </thead>
      {groups.map((group, number) => (
        <tbody key={number}>
          {group.map((row) => (
            <tr key={rowKeyOf(row)} className={cx(row === own && "review-own")}>
              <Location row={row} />
              {order.map((at) => {
                const cell = row.cells[at]!;
                const isSuspect = row === own && cell.column === column;
                return (
                  <td key={at} className={cx("truncate", !cell.involved && "muted")} title={cell.value ?? undefined}>
                    <span className={cx(isSuspect && "review-culprit", cell.involved && "review-involved")}>
                      <Value>{cell.value}</Value>
                    </span>
                  </td>
                );
              })}
            </tr>
          ))}
        </tbody>
      ))}
    </Table>
  );
}

function TripleRows({ label, groups, own }: RowsProps) {
  return (
    <Table label={label} className="review-rows" tabIndex={0}>
      <thead>
        <tr>
          <th>Place</th>
          <th>Subject</th>
          <th>Property</th>
          <th>Object</th>
        </tr>
      </thead>
      {groups.map((group, number) => (
        <tbody key={number}>
          {group.map((row) => (
            <tr key={rowKeyOf(row)} className={cx(row === own && "review-own")}>
              <Location row={row} />
              {(["subject", "predicate", "object"] as const).map((part) => (
                <td key={part}>
                  <span className={cx(row === own && part === "object" && "review-culprit")}>
                    <TermText term={row.triple![part]} />
                  </span>
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      ))}
    </Table>
  );
}

interface ViolationsProps {
  rule: string;
  violations: Violation[];
  row: Row;
  column?: string | null;
}

/** The suspect's row above its partners under one rule, in a table for each source. Triples share one. */
export function Violations({ rule, violations, row, column }: ViolationsProps) {
  const held = new Set(violations.flatMap((violation) => violation.columns));
  const own = { ...row, cells: row.cells.map((cell) => ({ ...cell, involved: held.has(cell.column) })) };
  const groups = [[own], ...violations.map((violation) => violation.rows)];
  const tableOf = (one: Row): string | null => (one.triple ? null : one.source);
  const omitted = violations.reduce((sum, { partners, rows }) => sum + partners - rows.length, 0);
  return (
    <>
      {[...new Set(groups.flat().map(tableOf))].map((source) => {
        const Rows = source === null ? TripleRows : CellRows;
        const inTable = groups.map((group) => group.filter((one) => tableOf(one) === source));
        return (
          <Rows
            key={source ?? ""}
            label={`${source === null ? "Triples" : `Rows of ${source}`} that break ${rule}`}
            groups={inTable.filter((group) => group.length > 0)}
            own={own}
            column={column}
          />
        );
      })}
      {omitted > 0 && <p className="muted small">These violations hold {plural(omitted, "more record")}.</p>}
    </>
  );
}
