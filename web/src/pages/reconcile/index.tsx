import { CircleCheck, Download, GitCompareArrows } from "lucide-react";
import { useState } from "react";

import { useApi, useJob, useWorkspace } from "../../api";
import { apiUrl } from "../../api/client";
import {
  Button,
  capitalise,
  Card,
  Diagnostics,
  Empty,
  Field,
  formatNumber,
  JobProgress,
  LinkButton,
  Loaded,
  Notice,
  Page,
  PathInput,
  plural,
  Stat,
  Stats,
} from "../../ui";
import { Findings } from "./Findings";
import type { Reconciliation } from "./types";
import "./reconcile.css";

function Outcome({ result: { ok, targets, groups, rules, errors } }: { result: Reconciliation }) {
  const broken = rules.filter((rule) => rule.status === "fail" || rule.status === "warn");
  return (
    <>
      <Diagnostics errors={errors} />
      <Stats>
        {targets.map(({ name, expected, actual, matched }) => (
          <Stat
            key={name}
            label={name}
            value={`${formatNumber(matched)} of ${formatNumber(expected)}`}
            tone={groups.some((group) => group.target === name) ? "danger" : "success"}
            note={`expected rows match; it has ${formatNumber(actual)}`}
          />
        ))}
      </Stats>
      {broken.map(({ name, description, status, violations }) => (
        <Notice key={name} tone={status === "fail" ? "danger" : "warning"} title={name}>
          {capitalise(description)}: {plural(violations ?? 0, "violation")} in the warehouse
        </Notice>
      ))}
      {groups.length > 0 && <Findings key={JSON.stringify(groups)} groups={groups} />}
      {ok && (
        <Empty icon={CircleCheck} tone="success" title="The warehouse agrees with its sources">
          Nothing is missing, changed, repeated or made up.
        </Empty>
      )}
    </>
  );
}

export default function Reconcile() {
  const latest = useApi<{ reconciliation: Reconciliation | null }>("/reconcile");
  const result = latest.data?.reconciliation;
  const workspaceRules = useWorkspace().data?.rules;
  const [typed, setTyped] = useState<string>();
  const mapping = typed ?? result?.mapping ?? workspaceRules ?? "";
  const job = useJob<Reconciliation>("reconcile");
  const downloads = (
    <>
      <LinkButton icon={Download} href={apiUrl("/reconcile/report.html")}>
        Report
      </LinkButton>
      <LinkButton icon={Download} href={apiUrl("/reconcile/findings.jsonl")}>
        All findings
      </LinkButton>
    </>
  );
  return (
    <Page
      title="Reconcile"
      description="Find what a load lost, changed, repeated or made up."
      actions={result && !job.error && downloads}
    >
      <Card>
        <div className="reconcile-form">
          <Field label="Rules file with the maps">
            <PathInput value={mapping} onValue={setTyped} />
          </Field>
          <Button
            variant="primary"
            icon={GitCompareArrows}
            busy={job.running}
            onClick={() => void job.start("/reconcile", { mapping })}
          >
            Reconcile
          </Button>
        </div>
      </Card>
      <JobProgress label="Reconciling" job={job} />
      <Diagnostics error={job.error} />
      {!job.error && (
        <Loaded query={latest}>
          {({ reconciliation }) =>
            reconciliation ? (
              <Outcome result={reconciliation} />
            ) : (
              <Empty icon={GitCompareArrows} title="Nothing has been reconciled yet">
                Choose a rules file whose maps say how the warehouse is loaded from its sources.
              </Empty>
            )
          }
        </Loaded>
      )}
    </Page>
  );
}
