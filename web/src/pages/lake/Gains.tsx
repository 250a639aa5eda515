import { Download } from "lucide-react";

import { apiUrl } from "../../api/client";
import { capitalise, Card, LinkButton, Notice, plural, Stat, Stats, Table } from "../../ui";
import { Share } from "./Share";
import type { Augmentation } from "./types";

const files = { "augmented.csv": "Joined table", "report.html": "Report", "model.pipeline": "Pipeline" };

export function Gains({ result }: { result: Augmentation }) {
  const { score, score_std, base_score, base_score_std, joins, leaks, set_aside } = result;
  const metric = result.metric === "r2" ? "R²" : "AUC";
  const spread = (deviation: number): string =>
    `± ${deviation.toFixed(3)} over ${plural(result.scores.length, "split")}`;
  return (
    <>
      <Stats>
        <Stat label={`${metric} alone`} value={base_score.toFixed(3)} note={spread(base_score_std)} />
        <Stat
          label={`${metric} with the lake`}
          value={score.toFixed(3)}
          note={spread(score_std)}
          tone={score - base_score > score_std ? "success" : undefined}
        />
        <Stat label="Tables joined" value={joins.length} note={`of ${plural(result.candidates, "candidate")}`} />
      </Stats>
      {leaks.map(({ table, column, why }, at) => (
        <Notice key={at} tone="warning" title={`${column}${table ? ` in ${table}` : ""} gives the answer away`}>
          It was left out: {why}.
        </Notice>
      ))}
      <Card
        title={`What predicts ${result.target}`}
        description="The scores are on keys that the model has not seen; 1 is perfect."
        actions={Object.entries(files).map(([file, label]) => (
          <LinkButton key={file} icon={Download} href={apiUrl(`/lake/augmentations/${result.augmentation}/${file}`)}>
            {label}
          </LinkButton>
        ))}
        flush
      >
        <Table label="Contributions">
          <thead>
            <tr>
              <th>Table</th>
              <th>Joined on</th>
              <th>Contribution</th>
              <th>Columns added</th>
            </tr>
          </thead>
          <tbody>
            {joins.map(({ table, column, importance, added }, at) => (
              <tr key={at}>
                <td>{table}</td>
                <td>{column}</td>
                <td>
                  <Share value={importance} />
                </td>
                <td className="lake-columns muted">
                  {added.slice(0, 6).join(", ")}
                  {added.length > 6 && ` and ${added.length - 6} more`}
                </td>
              </tr>
            ))}
            <tr>
              <td colSpan={2}>Your own columns</td>
              <td colSpan={2}>
                <Share value={result.base_importance} />
              </td>
            </tr>
            {set_aside.map(({ table, column, why }, at) => (
              <tr key={at} className="muted">
                <td>{table}</td>
                <td>{column}</td>
                <td>Set aside</td>
                <td className="lake-columns">{capitalise(why)}</td>
              </tr>
            ))}
          </tbody>
        </Table>
      </Card>
    </>
  );
}
