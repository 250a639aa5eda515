import { Badge, formatNumber, formatPercent, plural, Table, Value } from "../../ui";
import { Meter, Shares } from "./shares";
import type { ColumnProfile } from "./types";

function Histogram({ column: { name, histogram } }: { column: ColumnProfile }) {
  const tallest = Math.max(...histogram.map(({ count }) => count));
  return (
    <div className="sources-histogram" role="img" aria-label={`Spread of ${name}`}>
      {histogram.map(({ from, below, count }) => (
        <span key={from} title={`${from} up to ${below}: ${plural(count, "row")}`}>
          {count > 0 && <span style={{ height: `${(100 * count) / tallest}%` }} />}
        </span>
      ))}
    </div>
  );
}

function Values({ column, rows }: { column: ColumnProfile; rows: number }) {
  const { histogram, common, min, max, patterns, misfits, common_misfits } = column;
  const values = rows - column.nulls - misfits;
  const pattern = patterns.find(({ count }) => count >= 0.9 * values);
  const showsRange = min !== null && (histogram.length > 0 || common.length === 0);
  return (
    <div className="stack tight">
      {showsRange ? (
        <div className="row">
          {histogram.length > 0 && <Histogram column={column} />}
          <span className="truncate sources-range">
            <Value>{min}</Value> <span className="muted">to</span> <Value>{max}</Value>
          </span>
        </div>
      ) : (
        <Shares items={common.slice(0, 3).map(({ value, count }) => [value, count])} total={rows} most={3} />
      )}
      {pattern && (
        <p className="muted small">
          {pattern.count === values ? "All" : `All but ${formatNumber(values - pattern.count)}`} match{" "}
          <code className="value">{pattern.pattern}</code>
        </p>
      )}
      {misfits > 0 && (
        <p className="row wrap tight small">
          <Badge tone="warning">{plural(misfits, "misfit")}</Badge>
          <span className="muted value">
            {common_misfits
              .slice(0, 3)
              .map(({ value, line }) => `“${value}”${line === null ? "" : ` on line ${line}`}`)
              .join(", ")}
          </span>
        </p>
      )}
    </div>
  );
}

export function TableProfile({ columns, rows }: { columns: ColumnProfile[]; rows: number }) {
  return (
    <Table label="Profile" className="sources-profile">
      <thead>
        <tr>
          <th>Column</th>
          <th>Filled</th>
          <th className="number">Distinct</th>
          <th>Values</th>
        </tr>
      </thead>
      <tbody>
        {columns.map((column) => {
          const filled = rows > 0 ? 1 - column.nulls / rows : 0;
          return (
            <tr key={column.name}>
              <th scope="row" className="narrow">
                <div className="sources-column truncate" title={column.name}>
                  {column.name}
                </div>
                <div className="muted small">{column.type}</div>
              </th>
              <td className="narrow">
                <div className="row">
                  <Meter share={filled} />
                  {formatPercent(filled)}
                </div>
                {column.nulls > 0 && <div className="muted small">{plural(column.nulls, "null")}</div>}
              </td>
              <td className="number narrow">
                {formatNumber(column.distinct)}
                {rows > 1 && column.distinct === rows && <div className="muted small">unique</div>}
              </td>
              <td>
                <Values column={column} rows={rows} />
              </td>
            </tr>
          );
        })}
      </tbody>
    </Table>
  );
}
