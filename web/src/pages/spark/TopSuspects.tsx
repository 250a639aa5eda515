import { useState } from "react";

import { Card, formatNumber, Pager, Table, Value } from "../../ui";
import type { CountedSuspect } from "./types";

const pageSize = 20;

export function TopSuspects({ suspects }: { suspects: CountedSuspect[] }) {
  const [offset, setOffset] = useState(0);
  const pager = suspects.length > pageSize && (
    <Pager offset={offset} limit={pageSize} total={suspects.length} onOffset={setOffset} />
  );
  return (
    <Card title="Top suspects" description="The cells and triples that are in most violations." footer={pager} flush>
      <Table label="Top suspects">
        <thead>
          <tr>
            <th>Where</th>
            <th>Column</th>
            <th>Value</th>
            <th className="number">Violations</th>
            <th>Rules</th>
          </tr>
        </thead>
        <tbody>
          {suspects.slice(offset, offset + pageSize).map(({ source, row, column, value, violations, rules }, index) => (
            <tr key={index}>
              <td className="narrow muted small">
                {source}, row {formatNumber(row)}
              </td>
              <td>{column}</td>
              <td className="spark-cell truncate" title={value ?? undefined}>
                <Value>{value}</Value>
              </td>
              <td className="number">{formatNumber(violations)}</td>
              <td className="spark-cell truncate muted" title={rules}>
                {rules}
              </td>
            </tr>
          ))}
        </tbody>
      </Table>
    </Card>
  );
}
