import { SearchX } from "lucide-react";

import { Button, capitalise, Card, Empty, Notice, plural, Table } from "../../ui";
import { Share } from "./Share";
import type { Candidate, Search } from "./types";

function CandidateTable({ candidates }: { candidates: Candidate[] }) {
  return (
    <Table label="Joinable tables">
      <thead>
        <tr>
          <th>Table</th>
          <th>Column</th>
          <th>Your keys that it has</th>
          <th>Your rows that it matches</th>
          <th className="number">Rows for each key</th>
        </tr>
      </thead>
      <tbody>
        {candidates.map(({ table, column, containment, coverage, fan_out }, at) => (
          <tr key={at}>
            <td>{table}</td>
            <td>{column}</td>
            <td>
              <Share value={containment} />
            </td>
            <td>
              <Share value={coverage} />
            </td>
            <td className="number">{fan_out.toFixed(1)}</td>
          </tr>
        ))}
      </tbody>
    </Table>
  );
}

export function Candidates({ search, onKey }: { search: Search; onKey: (column: string) => void }) {
  const { on, candidates, suggestions = [], hint, index } = search;
  const searched = `${plural(index.tables, "table")} searched`;
  return (
    <>
      {suggestions.map((key) => (
        <Card
          key={key.on}
          title={`${key.on} is worth joining on`}
          description={`${plural(key.keys, "different value")} · ${searched}`}
          actions={<Button onClick={() => onKey(key.on)}>Join on {key.on}</Button>}
          flush
        >
          <CandidateTable candidates={key.candidates} />
        </Card>
      ))}
      {candidates.length > 0 && (
        <Card title={`Tables that join on ${on.join(" and ")}`} description={searched} flush>
          <CandidateTable candidates={candidates} />
        </Card>
      )}
      {candidates.length + suggestions.length === 0 && (
        <Empty icon={SearchX} title="No table can be joined">
          {searched}. {hint && capitalise(hint)}
        </Empty>
      )}
      {index.skipped.length > 0 && (
        <Notice tone="warning">
          <details>
            <summary>{plural(index.skipped.length, "file")} in the lake could not be read</summary>
            {index.skipped.map(({ file, reason }) => (
              <p key={file}>
                {file}: {reason}
              </p>
            ))}
          </details>
        </Notice>
      )}
    </>
  );
}
