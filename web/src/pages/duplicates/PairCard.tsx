import { Equal, EqualNot, Trash2 } from "lucide-react";

import { Badge, Button, cx, IconButton, Table, Value } from "../../ui";
import { reveal } from "../review/paging";
import { locationOf } from "../review/places";
import type { Row } from "../review/types";
import { differences, type Piece } from "./differences";

export type Status = "open" | "confirmed" | "rejected";

export interface Pair {
  rules: string[];
  a: Row;
  b: Row;
  status: Status;
}

function cellsOf({ cells, triple }: Row): Row["cells"] {
  return triple ? Object.entries(triple).map(([column, value]) => ({ column, value, involved: false })) : cells;
}

/** Rows of two sources line up by the names of their columns. */
function fieldsOf({ a, b }: Pair) {
  const [left, right] = [a, b].map((row) => new Map(cellsOf(row).map((cell) => [cell.column, cell])));
  return [...new Set([...left!.keys(), ...right!.keys()])].map((column) => {
    const cells = [left!.get(column), right!.get(column)] as const;
    const isShared = cells.every(Boolean);
    return { column, cells, isShared, differs: isShared && cells[0]!.value !== cells[1]!.value };
  });
}

function Marked({ pieces }: { pieces: Piece[] }) {
  return (
    <bdi className="value">
      {pieces.map(({ text, differs }, at) => (differs ? <mark key={at}>{text}</mark> : text))}
    </bdi>
  );
}

interface PairCardProps {
  pair: Pair;
  isCurrent: boolean;
  onSelect: () => void;
  onDecide: (action: "confirm" | "reject") => void;
  onDelete: (row: Row) => void;
}

export function PairCard({ pair, isCurrent, onSelect, onDecide, onDelete }: PairCardProps) {
  const fields = fieldsOf(pair);
  const differing = fields.filter((field) => field.differs).length;
  const shared = fields.filter((field) => field.isShared).length;
  const title = `${locationOf(pair.a)} and ${locationOf(pair.b)}`;
  return (
    <article
      ref={isCurrent ? reveal : undefined}
      className="card duplicates-pair"
      aria-label={title}
      aria-current={isCurrent}
      onClickCapture={onSelect}
    >
      <header className="card-header">
        <h2>
          {differing === 0
            ? "No field differs"
            : `${differing} of ${shared} fields ${differing === 1 ? "differs" : "differ"}`}
        </h2>
        <span className="grow truncate muted small">Matched by {pair.rules.join(", ")}</span>
        {pair.status === "confirmed" ? (
          <Badge tone="success">Confirmed</Badge>
        ) : (
          <Button
            variant={isCurrent ? "primary" : "default"}
            icon={Equal}
            shortcut="Y"
            onClick={() => onDecide("confirm")}
          >
            Confirm
          </Button>
        )}
        {pair.status === "rejected" ? (
          <Badge>Rejected</Badge>
        ) : (
          <Button icon={EqualNot} shortcut="N" onClick={() => onDecide("reject")}>
            Reject
          </Button>
        )}
      </header>
      <Table label={title}>
        <thead>
          <tr>
            <th>Field</th>
            {[pair.a, pair.b].map((row, side) => (
              <th key={side}>
                <div className="row">
                  <span className="truncate">{locationOf(row)}</span>
                  <IconButton
                    icon={Trash2}
                    size="small"
                    label={`Delete ${locationOf(row)}`}
                    onClick={() => onDelete(row)}
                  />
                </div>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {fields.map(({ column, cells, differs }) => {
            const [a, b] = [cells[0]?.value, cells[1]?.value];
            const pieces = differs ? differences(a ?? "", b ?? "") : undefined;
            return (
              <tr key={column} className={cx(differs && "duplicates-differs")}>
                <th scope="row" className="muted">
                  <div className="row">
                    <span className="truncate">{column}</span>
                    {cells.some((cell) => cell?.involved) && (
                      <Badge title="The rule compares this field">compared</Badge>
                    )}
                    {differs && <span className="visually-hidden">differs</span>}
                  </div>
                </th>
                {cells.map((cell, side) => (
                  <td key={side}>
                    {cell && (cell.value && pieces ? <Marked pieces={pieces[side]!} /> : <Value>{cell.value}</Value>)}
                  </td>
                ))}
              </tr>
            );
          })}
        </tbody>
      </Table>
    </article>
  );
}
