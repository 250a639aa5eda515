import { useState } from "react";

import { Button, Diagnostics, Field, formatNumber, formatPercent, Input, Select } from "../../../ui";
import { Chips } from "../Chips";
import { useOffers } from "../queries";
import type { Column } from "../types";
import { ConditionList } from "./ConditionList";
import { formats, measures, type Draft } from "./draft";

interface Props {
  draft: Draft;
  columns: Column[];
  /** Those that a reference can point at. */
  tables: string[];
  /** What a row is called: a graph's are matches. */
  rows: string;
  set: (change: Partial<Draft>) => void;
}

function Columns({
  legend,
  hint,
  field = "columns",
  draft,
  columns,
  set,
}: Props & { legend: string; hint?: string; field?: "columns" | "others" }) {
  const options = columns.map(({ name, type }) => ({ value: name, title: type }));
  return (
    <Chips
      legend={legend}
      hint={hint}
      options={options}
      chosen={draft[field]}
      onChange={(chosen) => set({ [field]: chosen })}
    />
  );
}

function OneColumn({ draft, columns, set }: Props) {
  const column = columns.find(({ name }) => name === draft.column);
  const span = column?.min != null && column.max != null && `From ${column.min} to ${column.max} in the data.`;
  return (
    <Field label="Column" hint={span}>
      <Select
        placeholder="Choose…"
        options={columns.map(({ name }) => name)}
        value={draft.column}
        onValue={(name) => set({ column: name, values: [] })}
      />
    </Field>
  );
}

function Values({ draft, columns, set }: Props) {
  const [typed, setTyped] = useState("");
  const column = columns.find(({ name }) => name === draft.column);
  if (!column) return null;
  const seen = (column.common ?? []).map(({ value, count }) => ({ value, note: formatNumber(count) }));
  const added = draft.values
    .filter((value) => !seen.some((other) => other.value === value))
    .map((value) => ({ value }));
  const add = (): void => {
    if (typed) set({ values: [...new Set([...draft.values, typed])] });
    setTyped("");
  };
  return (
    <Chips legend="Allowed" options={[...seen, ...added]} chosen={draft.values} onChange={(values) => set({ values })}>
      <div className="row">
        <Input
          aria-label="Another value"
          placeholder="Another value"
          value={typed}
          onValue={setTyped}
          onKeyDown={({ key }) => key === "Enter" && add()}
        />
        <Button disabled={!typed} onClick={add}>
          Allow
        </Button>
      </div>
    </Chips>
  );
}

function Format({ draft, set }: Props) {
  const byExample = draft.format === "example";
  return (
    <div className="rules-fields">
      <Field label="Must be">
        <Select
          options={Object.entries(formats).map(([value, { title }]) => ({ value, label: title }))}
          value={draft.format}
          onValue={(format) => set({ format: format as Draft["format"] })}
        />
      </Field>
      {!formats[draft.format].pattern && (
        <Field
          label={byExample ? "A good value" : "Expression"}
          hint={
            byExample ? "A digit stands for any digit, and a letter for any letter." : "It must match the whole value."
          }
        >
          <Input
            placeholder={byExample ? "AB-1234" : "[A-Z]{2}-\\d{4}"}
            value={draft.shape}
            onValue={(shape) => set({ shape })}
          />
        </Field>
      )}
    </div>
  );
}

function Parent({ draft, tables, set }: Props) {
  const parent = useOffers(draft.parent);
  return (
    <>
      <div className="rules-fields">
        <Field label="Must be found in">
          <Select
            placeholder="Choose…"
            options={tables}
            value={draft.parent}
            onValue={(name) => set({ parent: name, parentColumns: {} })}
          />
        </Field>
        {parent.data &&
          draft.columns.map((own) => (
            <Field key={own} label={`Look for ${own} under`}>
              <Select
                placeholder="Choose…"
                options={parent.data.columns.map(({ name }) => name)}
                value={draft.parentColumns[own] ?? ""}
                onValue={(name) => set({ parentColumns: { ...draft.parentColumns, [own]: name } })}
              />
            </Field>
          ))}
      </div>
      <Diagnostics error={parent.error} />
    </>
  );
}

function Likeness({ draft, set }: Props) {
  return (
    <div className="rules-fields">
      <Field label="Compared by">
        <Select
          options={Object.entries(measures).map(([value, label]) => ({ value, label }))}
          value={draft.measure}
          onValue={(measure) => set({ measure: measure as Draft["measure"] })}
        />
      </Field>
      <Field label={`At least ${formatPercent(draft.likeness)} alike`}>
        <Input
          type="range"
          className="rules-slider"
          min={0.5}
          max={1}
          step={0.01}
          value={draft.likeness}
          onValue={(share) => set({ likeness: Number(share) })}
        />
      </Field>
    </div>
  );
}

function Demand(props: Props) {
  const { draft, columns, set } = props;
  switch (draft.kind) {
    case "required":
      return <Columns {...props} legend="Must have a value" />;
    case "unique":
      return <Columns {...props} legend="Must not repeat" hint="Several columns are taken together." />;
    case "range":
      return (
        <>
          <OneColumn {...props} />
          <div className="rules-fields">
            <Field label="At least">
              <Input placeholder="No limit" value={draft.least} onValue={(least) => set({ least })} />
            </Field>
            <Field label="At most">
              <Input placeholder="No limit" value={draft.most} onValue={(most) => set({ most })} />
            </Field>
          </div>
        </>
      );
    case "values":
    case "format":
      return (
        <>
          <OneColumn {...props} />
          {draft.kind === "values" ? <Values {...props} /> : <Format {...props} />}
        </>
      );
    case "determines":
      return (
        <>
          <Columns {...props} legend="Where these are the same" />
          <Columns {...props} legend="These must be the same too" field="others" />
        </>
      );
    case "reference":
      return (
        <>
          <Columns {...props} legend="The values of" />
          <Parent {...props} />
        </>
      );
    case "duplicates":
      return (
        <>
          <Columns {...props} legend="Look alike in" />
          <Likeness {...props} />
          <Columns
            {...props}
            legend="And are equal in"
            hint="Optional. It gives fewer false matches, and sooner."
            field="others"
          />
        </>
      );
    default:
      return (
        <ConditionList
          legend={draft.kind === "comparison" ? "It must be that" : "Then it must be that"}
          least={1}
          pair={draft.kind === "pair"}
          columns={columns}
          conditions={draft.then}
          onChange={(then) => set({ then })}
        />
      );
  }
}

/** The questions that the chosen kind of rule asks. */
export function KindForm(props: Props) {
  const { draft, columns, rows, set } = props;
  const premise = (legend: string) => (
    <ConditionList
      legend={legend}
      pair={draft.kind === "pair"}
      columns={columns}
      conditions={draft.when}
      onChange={(when) => set({ when })}
    />
  );
  if (draft.kind === "never") return premise(`There must be no ${rows} where`);
  if (draft.kind === "duplicates") return <Demand {...props} />;
  return draft.kind === "one" || draft.kind === "pair" ? (
    <>
      {premise(draft.kind === "pair" ? `If, for two ${rows} A and B` : "If")}
      <Demand {...props} />
    </>
  ) : (
    <>
      <Demand {...props} />
      {premise(`Only for ${rows} where`)}
    </>
  );
}
