import { Download, PackageCheck } from "lucide-react";
import { useState } from "react";

import { apiUrl, useApi, useJob } from "../../api";
import {
  Button,
  Card,
  Checkbox,
  Diagnostics,
  formatBytes,
  formatNumber,
  formatTime,
  JobProgress,
  Loaded,
  Notice,
  plural,
} from "../../ui";
import { locationOf } from "../review/places";
import type { Place } from "../review/types";

interface Made {
  name: string;
  time: string;
  suggestions: boolean;
  files: { name: string; bytes: number }[];
}

interface RepairResult {
  changes: number;
  violations_after: number;
  copies: { source: string; converted: boolean }[];
  skipped: (Omit<Place, "value"> & { reason: string })[];
}

const mostSkippedShown = 5;

function Outcome({ result: { changes, violations_after: left, copies, skipped } }: { result: RepairResult }) {
  const converted = copies.filter((copy) => copy.converted).map((copy) => copy.source);
  return (
    <>
      <Notice tone="success" title="The export is ready">
        It has {plural(changes, "change")}. {left === 0 ? "No violation" : plural(left, "violation")}{" "}
        {left > 1 ? "remain" : "remains"}.
        {converted.length > 0 && ` Written in another format than it came in: ${converted.join(", ")}.`}
      </Notice>
      {skipped.length > 0 && (
        <Notice tone="warning" title={`${plural(skipped.length, "change")} could not be written`}>
          {skipped.slice(0, mostSkippedShown).map((one, at) => (
            <p key={at}>
              {locationOf(one)} {one.column}: {one.reason}
            </p>
          ))}
          {skipped.length > mostSkippedShown && <p>and {formatNumber(skipped.length - mostSkippedShown)} more</p>}
        </Notice>
      )}
    </>
  );
}

function Files({ made }: { made: Made }) {
  return (
    <div className="export-files">
      <p className="muted small">
        {formatTime(made.time)} · {made.suggestions ? "decisions and suggestions" : "decisions only"}
      </p>
      <ul className="plain-list">
        {made.files.map(({ name, bytes }) => (
          <li key={name} className="row">
            <a className="row" href={apiUrl("/export/file", { export: made.name, name })} download>
              <Download />
              <span className="truncate">{name}</span>
            </a>
            <span className="grow muted small truncate">
              {name === "changes.csv" && "Each change, with its reason"}
            </span>
            <span className="muted small">{formatBytes(bytes)}</span>
          </li>
        ))}
      </ul>
    </div>
  );
}

export function CleanedData() {
  const [suggestions, setSuggestions] = useState(false);
  const job = useJob<RepairResult>("export");
  const query = useApi<{ exports: Made[] }>("/export");
  return (
    <Card title="Cleaned data">
      <div className="stack">
        <p className="muted">A copy of each source with your edits and deletions, as they stand when you export.</p>
        <div className="row wrap">
          <Checkbox
            className="grow"
            label="Also apply the suggestions for likely suspects"
            checked={suggestions}
            onValue={setSuggestions}
          />
          <Button
            variant="primary"
            icon={PackageCheck}
            busy={job.running}
            onClick={() => void job.start("/export", { suggestions })}
          >
            Export cleaned data
          </Button>
        </div>
        <JobProgress label="Exporting" job={job} />
        <Diagnostics error={job.error} />
        {job.result && <Outcome result={job.result} />}
        <Loaded query={query}>
          {({ exports: [latest, ...earlier] }) => (
            <>
              {latest && <Files made={latest} />}
              {earlier.length > 0 && (
                <details className="export-earlier">
                  <summary className="muted">{plural(earlier.length, "earlier export")}</summary>
                  {earlier.map((made) => (
                    <Files key={made.name} made={made} />
                  ))}
                </details>
              )}
            </>
          )}
        </Loaded>
      </div>
    </Card>
  );
}
