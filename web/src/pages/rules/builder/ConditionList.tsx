import { Plus, X } from "lucide-react";
import { useId } from "react";

import { Button, IconButton, Input, Select } from "../../../ui";
import type { Column } from "../types";
import {
  blankCondition,
  takesNothing,
  takesOnlyText,
  testLabel,
  tests,
  type Cell,
  type Condition,
  type Test,
} from "./conditions";

interface CellSelectProps {
  label: string;
  placeholder: string;
  columns: Column[];
  pair: boolean;
  cell: Cell | null;
  onCell: (cell: Cell | null) => void;
}

function CellSelect({ label, placeholder, columns, pair, cell, onCell }: CellSelectProps) {
  const options = (pair ? [" of A", " of B"] : [""]).flatMap((whose, row) =>
    columns.map(({ name }) => ({ value: `${row}${name}`, label: name + whose })),
  );
  return (
    <Select
      aria-label={label}
      placeholder={placeholder}
      options={options}
      value={cell ? `${cell.row}${cell.column}` : ""}
      onValue={(value) => onCell(value ? { row: Number(value[0]), column: value.slice(1) } : null)}
    />
  );
}

interface LineProps {
  condition: Condition;
  columns: Column[];
  pair: boolean;
  onChange: (condition: Condition) => void;
}

function Line({ condition, columns, pair, onChange }: LineProps) {
  const { left, test, right, value } = condition;
  const set = (change: Partial<Condition>): void => onChange({ ...condition, ...change });
  const column = columns.find(({ name }) => name === left?.column);
  const suggestions = useId();

  function chooseLeft(cell: Cell | null): void {
    // Two rows are mostly compared on one column, so the right side follows the left until it is set apart.
    const follows = pair && cell && value === "" && right?.column === left?.column;
    set({ left: cell, right: follows ? { row: 1 - cell.row, column: cell.column } : right });
  }

  return (
    <>
      <CellSelect label="Column" placeholder="Column…" columns={columns} pair={pair} cell={left} onCell={chooseLeft} />
      <Select
        aria-label="Test"
        className="rules-test"
        options={(Object.keys(tests) as Test[]).map((each) => ({ value: each, label: testLabel(each, column?.type) }))}
        value={test}
        onValue={(chosen) => set({ test: chosen as Test })}
      />
      {!takesNothing(test) && !takesOnlyText(test) && (
        <CellSelect
          label="Compared with"
          placeholder="the value"
          columns={columns}
          pair={pair}
          cell={right}
          onCell={(cell) => set({ right: cell })}
        />
      )}
      {!takesNothing(test) && (takesOnlyText(test) || !right) && (
        <>
          <Input
            aria-label="Value"
            placeholder="Value"
            list={suggestions}
            value={value}
            onValue={(typed) => set({ value: typed })}
          />
          <datalist id={suggestions}>
            {column?.common?.map((common) => (
              <option key={common.value} value={common.value} />
            ))}
          </datalist>
        </>
      )}
    </>
  );
}

interface Props {
  legend: string;
  conditions: Condition[];
  columns: Column[];
  pair?: boolean;
  /** How many must stay. */
  least?: number;
  onChange: (conditions: Condition[]) => void;
}

export function ConditionList({ legend, conditions, columns, pair = false, least = 0, onChange }: Props) {
  return (
    <fieldset className="rules-group">
      <legend>{legend}</legend>
      {conditions.map((condition, index) => (
        <div key={index} className="rules-condition" role="group" aria-label={`Condition ${index + 1}`}>
          <Line
            condition={condition}
            columns={columns}
            pair={pair}
            onChange={(changed) => onChange(conditions.with(index, changed))}
          />
          {conditions.length > least && (
            <IconButton
              icon={X}
              size="small"
              label="Remove condition"
              onClick={() => onChange(conditions.toSpliced(index, 1))}
            />
          )}
        </div>
      ))}
      <div>
        <Button variant="ghost" size="small" icon={Plus} onClick={() => onChange([...conditions, blankCondition])}>
          {conditions.length > 0 ? "And…" : "Add a condition"}
        </Button>
      </div>
    </fieldset>
  );
}
