import "./overview.css";

import { Play, SlidersHorizontal } from "lucide-react";
import { useState } from "react";

import { useApi, useJob, useWorkspace } from "../../api";
import { href, navigate } from "../../router";
import {
  Button,
  Diagnostics,
  formatTime,
  JobProgress,
  LinkButton,
  Loaded,
  Notice,
  Page,
  plural,
  toast,
} from "../../ui";
import { FirstSteps } from "./FirstSteps";
import { allRules, isBroken, type RunRequest, type RunResult, type Statement, type Status } from "./model";
import { RuleTable } from "./RuleTable";
import { RunDialog } from "./RunDialog";
import { SourceTable } from "./SourceTable";
import { Summary } from "./Summary";
import { TrendChart } from "./trends";

function announce({ rules, committed }: RunResult): void {
  const broken = rules.filter(isBroken).length;
  const message = committed ? "The run is done" : "Nothing has changed since the last run";
  const detail = broken === 0 ? "No rule is broken." : `${plural(broken, "rule is", "rules are")} broken.`;
  const action = broken > 0 ? { label: "Review", onClick: () => navigate("/review") } : undefined;
  toast.success(message, { detail, action, key: "run" });
}

function PendingNotice({
  pending: { rules, sources, rules_file },
  started,
}: {
  pending: Status["pending"];
  started: boolean;
}) {
  if (rules_file === "broken") {
    return (
      <Notice
        tone="warning"
        title="The rules file is missing or has a mistake"
        action={
          <LinkButton size="small" href={href("/rules/text")}>
            Open the editor
          </LinkButton>
        }
      >
        Until it is mended, results are those of the rules as they were last run.
      </Notice>
    );
  }
  const counts = [
    rules.length > 0 && plural(rules.length, "rule"),
    sources.length > 0 && plural(sources.length, "source"),
  ];
  const changed = counts.filter(Boolean).join(" and ");
  if (!started || (!changed && rules_file === "same")) return null;
  return (
    <Notice>Changed since the last run: {changed || "the rules file"}. Run to bring the results up to date.</Notice>
  );
}

export default function Overview() {
  const status = useApi<Status>("/status");
  const statements = useApi<{ statements: Statement[] }>("/rules");
  const sources = useApi<{ sources: unknown[] }>("/sources");
  const job = useJob<RunResult>("run");
  const spark = useWorkspace().data?.spark;
  const [choosing, setChoosing] = useState(false);

  async function run(request: RunRequest): Promise<void> {
    const result = await job.start("/run", request);
    if (result) announce(result);
  }

  const rules = status.data ? allRules(status.data, statements.data?.statements ?? []) : [];
  const started = Boolean(status.data?.rules.length);
  const updated = started && status.data?.history.at(-1)?.time;
  const runButtons = (
    <div className="row">
      <Button icon={SlidersHorizontal} disabled={job.running} onClick={() => setChoosing(true)}>
        Choose…
      </Button>
      <Button variant="primary" icon={Play} busy={job.running} onClick={() => void run({})}>
        Run all
      </Button>
    </div>
  );

  return (
    <Page
      title="Overview"
      description={updated ? `Last updated ${formatTime(updated)}` : "Find what is wrong in your data, and mend it."}
      actions={started && runButtons}
    >
      <JobProgress label="Running the rules" job={job} />
      <Diagnostics error={job.error} />
      {job.job?.state === "cancelled" && (
        <Notice tone="neutral">The run was cancelled, and nothing was changed.</Notice>
      )}
      {spark && (
        <Notice
          tone="neutral"
          action={
            <LinkButton size="small" href={href("/spark")}>
              Go to Spark
            </LinkButton>
          }
        >
          A run here copies the rows into the workspace, for review. Check larger data on Spark.
        </Notice>
      )}
      <Loaded query={status}>
        {(data) => (
          <>
            {!job.running && <PendingNotice pending={data.pending} started={started} />}
            {started ? (
              <>
                <Summary status={data} />
                <div className="overview-panels">
                  <TrendChart history={data.history.filter((update) => Object.keys(update.violations).length > 0)} />
                  <SourceTable status={data} />
                </div>
              </>
            ) : (
              !sources.isPending && (
                <FirstSteps sources={sources.data?.sources.length ?? 0} rules={rules.length} run={runButtons} />
              )
            )}
            {rules.length > 0 && <RuleTable rules={rules} status={data} />}
            {choosing && (
              <RunDialog status={data} onRun={(request) => void run(request)} onClose={() => setChoosing(false)} />
            )}
          </>
        )}
      </Loaded>
    </Page>
  );
}
