import { href } from "../../router";
import { Badge, Card, formatNumber, plural, Table } from "../../ui";
import { ChangeBadge } from "./badges";
import type { Status } from "./model";

export function SourceTable({ status }: { status: Status }) {
  return (
    <Card title="Sources" className="overview-sources" flush>
      <Table label="Sources">
        <thead>
          <tr>
            <th>Source</th>
            <th className="number">Rows or triples</th>
          </tr>
        </thead>
        <tbody>
          {status.sources.map(({ name, rows, bad_rows, misfits, notes, error }) => (
            <tr key={name}>
              <th scope="row" title={notes.join("\n")}>
                <div className="row wrap">
                  <a className="overview-name" href={href("/sources", { source: name })}>
                    {name}
                  </a>
                  <ChangeBadge change={status.pending.sources.find((source) => source.name === name)?.change} />
                  {bad_rows > 0 && <Badge tone="danger">{plural(bad_rows, "unreadable row")}</Badge>}
                  {misfits > 0 && <Badge tone="warning">{plural(misfits, "misfit")}</Badge>}
                </div>
                {error && <p className="muted">{error}</p>}
              </th>
              <td className="number">{formatNumber(rows)}</td>
            </tr>
          ))}
        </tbody>
      </Table>
    </Card>
  );
}
