import "./spark.css";

import { Network, Play } from "lucide-react";
import { useState } from "react";

import { useApi, useJob, useWorkspace } from "../../api";
import { href } from "../../router";
import {
  Button,
  capitalise,
  Card,
  Checkbox,
  Diagnostics,
  Empty,
  formatNumber,
  formatTime,
  JobProgress,
  LinkButton,
  Loaded,
  Notice,
  Page,
  plural,
  Stat,
  Stats,
} from "../../ui";
import { isBroken, sum } from "../overview/model";
import { CheckedRules } from "./CheckedRules";
import { TopSuspects } from "./TopSuspects";
import type { SparkCheck } from "./types";

function Outcome({ check, revision }: { check: SparkCheck; revision?: string }) {
  const { rules, sources, suspects, errors, output } = check;
  const broken = rules.filter(isBroken).length;
  const flawed = sources.filter(({ status }) => status === "warn" || status === "fail");
  return (
    <>
      {revision !== check.revision && <Notice>The rules have changed since this check.</Notice>}
      <Diagnostics errors={errors} />
      <Stats>
        <Stat
          label="Broken rules"
          value={formatNumber(broken)}
          tone={broken > 0 ? "danger" : "success"}
          note={`of ${plural(rules.length, "rule")} checked`}
        />
        <Stat
          label="Violations"
          value={formatNumber(sum(rules.map((rule) => rule.violations)))}
          note={`on ${formatTime(check.time)}`}
        />
        <Stat
          label="Rows or triples"
          value={formatNumber(sum(sources.map((source) => source.rows)))}
          note={`in ${plural(sources.length, "source")}`}
        />
      </Stats>
      {flawed.map(({ name, status, notes }) => (
        <Notice key={name} tone={status === "fail" ? "danger" : "warning"} title={name}>
          {notes.map((note) => (
            <p key={note}>{capitalise(note)}</p>
          ))}
        </Notice>
      ))}
      {output && (
        <Notice tone="neutral" title="Saved as Parquet">
          <code className="spark-name">{output}</code>
        </Notice>
      )}
      <CheckedRules rules={rules} />
      {suspects.length > 0 && <TopSuspects suspects={suspects} />}
    </>
  );
}

export default function Spark() {
  const workspace = useWorkspace().data;
  const latest = useApi<{ check: SparkCheck | null }>("/spark/check");
  const job = useJob<SparkCheck>("spark");
  const [save, setSave] = useState(false);
  const actions = (
    <>
      <Checkbox label="Save all violations" checked={save} onValue={setSave} />
      <Button variant="primary" icon={Play} busy={job.running} onClick={() => void job.start("/spark/check", { save })}>
        Check on Spark
      </Button>
    </>
  );
  return (
    <Page
      title="Spark"
      description={workspace?.spark && `Check the sources' files on ${workspace.spark}, however large they are.`}
      actions={actions}
    >
      <JobProgress label="Checking on Spark" job={job} />
      <Diagnostics error={job.error} />
      {job.job?.state === "cancelled" && <Notice tone="neutral">The check was cancelled.</Notice>}
      <Loaded query={latest}>
        {({ check }) =>
          check ? (
            <Outcome key={check.time} check={check} revision={workspace?.revision} />
          ) : (
            <Card>
              <Empty
                icon={Network}
                title="Nothing has been checked on Spark yet"
                action={<LinkButton href={href("/rules/discover")}>Discover rules</LinkButton>}
              >
                The cluster reads the files as they are now. No row is copied into the workspace.
              </Empty>
            </Card>
          )
        }
      </Loaded>
    </Page>
  );
}
