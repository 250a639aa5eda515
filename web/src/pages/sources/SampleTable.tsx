import { cx, Empty, endOfIri, formatNumber, Select, Table, Value } from "../../ui";
import { declaredType, withType } from "./options";
import type { Options, Sample } from "./types";

const types = ["text", "integer", "decimal", "float", "boolean", "date", "time", "timestamp"];
const numbers = ["integer", "decimal", "float"];
const mostColumns = 200;

interface SampleProps {
  sample: Sample;
  options: Options;
  onOptions?: (options: Options) => void;
}

const shortTerm = (term?: string | null): string | null | undefined =>
  term?.startsWith("<") ? `<${endOfIri(term.slice(1, -1))}>` : term;

function TypeSelect({ name, type, options, onOptions }: Omit<SampleProps, "sample"> & { name: string; type: string }) {
  const declared = declaredType(options, name);
  return (
    <Select
      className={cx("sources-type", declared && "sources-declared")}
      aria-label={`Type of ${name}`}
      disabled={!onOptions}
      value={declared}
      onValue={(chosen) => onOptions?.(withType(options, name, chosen))}
    >
      <option value="">{declared ? "auto" : type}</option>
      <optgroup label="Always read as">
        {types.map((choice) => (
          <option key={choice}>{choice}</option>
        ))}
      </optgroup>
    </Select>
  );
}

export function SampleTable({ sample, ...declaring }: SampleProps) {
  const isGraph = sample.kind === "graph";
  const columns = sample.columns.slice(0, mostColumns);
  const hasLines = sample.first_rows.some(({ line }) => line !== null);
  if (sample.rows === 0) {
    return (
      <Empty title={isGraph ? "No triples were read" : "No rows were read"}>
        {!isGraph && `Its columns are ${columns.map(({ name }) => name).join(", ")}.`}
      </Empty>
    );
  }
  return (
    <Table label="Sample" className={cx("sources-sample", isGraph && "sources-triples")}>
      {(sample.rows > sample.first_rows.length || columns.length < sample.columns.length) && (
        <caption className="muted small">
          The first {sample.first_rows.length} of {formatNumber(sample.rows)} {isGraph ? "triples" : "rows"}
          {columns.length < sample.columns.length && `, and the first ${mostColumns} columns`}. Types and notes come
          from all of them.
        </caption>
      )}
      <thead>
        <tr>
          <th className="number narrow">{hasLines ? "Line" : "Row"}</th>
          {columns.map(({ name, type }) => (
            <th key={name} className={cx(numbers.includes(type) && "number")}>
              <div className="sources-column truncate" title={name}>
                {name}
              </div>
              {!isGraph && <TypeSelect name={name} type={type} {...declaring} />}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {sample.first_rows.map(({ line, cells, misfits }, row) => (
          <tr key={row}>
            <th scope="row" className="number muted small">
              {hasLines ? line : row + 1}
            </th>
            {columns.map(({ type }, place) => {
              const misfit = misfits.includes(place);
              return (
                <td
                  key={place}
                  className={cx("truncate", numbers.includes(type) && "number", misfit && "sources-misfit")}
                  title={misfit ? `This is no ${type}` : (cells[place] ?? undefined)}
                >
                  <Value>{isGraph ? shortTerm(cells[place]) : cells[place]}</Value>
                  {misfit && <span className="visually-hidden"> (no {type})</span>}
                </td>
              );
            })}
          </tr>
        ))}
      </tbody>
      {isGraph && (
        <tfoot>
          <tr>
            <td colSpan={columns.length + 1} className="muted">
              {sample.prefixes.map(({ name, iri }) => (
                <div key={name} className="value">{`prefix ${name}: <${iri}>`}</div>
              ))}
            </td>
          </tr>
        </tfoot>
      )}
    </Table>
  );
}
