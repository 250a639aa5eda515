import { baseName, endOfIri, Table, Value } from "../../ui";
import type { Example, ExampleRow, Prefix, ViewPreview } from "./types";

function shortIri(value: string, prefixes: Prefix[]): string {
  const prefix = prefixes.findLast(({ iri }) => iri !== "" && value.startsWith(iri));
  if (prefix) return `${prefix.name}:${value.slice(prefix.iri.length)}`;
  return endOfIri(value);
}

/** With `prefixes`, the value is from a graph. */
function Cell({ value, prefixes }: { value: string | null | undefined; prefixes?: Prefix[] }) {
  return (
    <td className="rules-cell truncate" title={value ?? undefined}>
      {value !== undefined && <Value>{value && prefixes ? shortIri(value, prefixes) : value}</Value>}
    </td>
  );
}

function placeOf({ source, row, triples, ...own }: ExampleRow): string {
  const { file, line } = triples?.[0] ?? own;
  return file !== null && line !== null ? `${baseName(file)}:${line}` : `${source}, row ${row}`;
}

/** The rows of one example stand together. */
export function Examples({ label, examples, prefixes }: { label: string; examples: Example[]; prefixes: Prefix[] }) {
  const groups = examples.map((example) => Object.values(example));
  const columns = [...new Set(groups.flat().flatMap(({ values }) => Object.keys(values)))];
  return (
    <Table label={label} className="rules-examples">
      <thead>
        <tr>
          <th className="narrow">Where</th>
          {columns.map((column) => (
            <th key={column}>{column}</th>
          ))}
        </tr>
      </thead>
      {groups.map((rows, group) => (
        <tbody key={group}>
          {rows.map((row, index) => (
            <tr key={index}>
              <td className="narrow muted small">{placeOf(row)}</td>
              {columns.map((column) => (
                <Cell
                  key={column}
                  value={Object.hasOwn(row.values, column) ? row.values[column] : undefined}
                  prefixes={row.triples && prefixes}
                />
              ))}
            </tr>
          ))}
        </tbody>
      ))}
    </Table>
  );
}

export function FirstRows({ view, prefixes }: { view: ViewPreview; prefixes: Prefix[] }) {
  return (
    <Table label="First matches">
      <thead>
        <tr>
          {view.columns.map(({ name }) => (
            <th key={name}>{name}</th>
          ))}
        </tr>
      </thead>
      <tbody>
        {view.first.map((row, index) => (
          <tr key={index}>
            {row.map((value, column) => (
              <Cell key={column} value={value} prefixes={prefixes} />
            ))}
          </tr>
        ))}
      </tbody>
    </Table>
  );
}
