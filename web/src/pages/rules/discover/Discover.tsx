import { Settings2, Sparkles } from "lucide-react";
import { useState } from "react";

import { useApi, useJob, useWorkspace } from "../../../api";
import {
  Button,
  capitalise,
  Card,
  Diagnostics,
  Empty,
  formatTime,
  JobProgress,
  Loaded,
  Notice,
  plural,
} from "../../../ui";
import { namesOf } from "../queries";
import type { Outline, Proposals } from "../types";
import { OptionsDialog, type DiscoverOptions } from "./OptionsDialog";
import { ProposalList } from "./ProposalList";

export function Discover({ outline }: { outline: Outline }) {
  const found = useApi<Proposals>("/discover");
  const job = useJob<Proposals>("discover");
  const spark = useWorkspace().data?.spark;
  const [choosing, setChoosing] = useState(false);
  const start = (options?: DiscoverOptions): void => {
    setChoosing(false);
    void job.start("/discover", options ?? {});
  };
  const buttons = (again: boolean) => (
    <>
      <Button variant={again ? "default" : "primary"} icon={Sparkles} busy={job.running} onClick={() => start()}>
        {again ? "Discover again" : "Discover rules"}
      </Button>
      <Button icon={Settings2} disabled={job.running} onClick={() => setChoosing(true)}>
        Options
      </Button>
    </>
  );

  const results = ({ proposals, last_run: run }: Proposals) =>
    run === null ? (
      <Card>
        <Empty icon={Sparkles} title="Let the data suggest its rules" action={buttons(false)}>
          Limno looks for what your data mostly obeys, even where it is dirty. Nothing becomes a rule until you accept
          it.
        </Empty>
      </Card>
    ) : (
      <>
        <div className="row wrap">
          <p className="grow muted">
            Searched {run.sources.join(", ")} on {formatTime(run.time)}.
            {run.known > 0 && ` Left out ${plural(run.known, "finding")} that your rules already cover.`}
          </p>
          {buttons(true)}
        </div>
        {run.notes.length > 0 && (
          <Notice tone={run.timed_out ? "warning" : "neutral"}>
            {run.notes.map((note) => (
              <p key={note}>{capitalise(note)}</p>
            ))}
          </Notice>
        )}
        {proposals.length > 0 ? (
          <ProposalList outline={outline} proposals={proposals} />
        ) : (
          <Card>
            <Empty title="Found nothing new">
              A pattern is proposed only if it is beyond chance, so little data gives few rules. You can still build
              your own.
            </Empty>
          </Card>
        )}
      </>
    );

  return (
    <>
      <JobProgress label={spark ? "Discovering rules on Spark" : "Discovering rules"} job={job} />
      <Diagnostics error={job.error} />
      {found.data ? results(found.data) : <Loaded query={found}>{results}</Loaded>}
      {choosing && (
        <OptionsDialog sources={namesOf(outline, "source")} onStart={start} onClose={() => setChoosing(false)} />
      )}
    </>
  );
}
