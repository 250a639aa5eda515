import { useEffect } from "react";

import { cancelJob, type Job } from "../api/jobs";
import { createStore } from "../store";
import { Button } from "./Button";
import { capitalise, cx } from "./format";

/** `value` is from 0 to 1. Without it the bar only shows that work goes on. */
export function Progress({ label, value }: { label: string; value?: number }) {
  const percent = value === undefined ? undefined : Math.round(100 * Math.min(value, 1));
  return (
    <div
      className={cx("progress", percent === undefined && "progress-unknown")}
      role="progressbar"
      aria-label={label}
      aria-valuenow={percent}
    >
      <div style={percent === undefined ? undefined : { width: `${percent}%` }} />
    </div>
  );
}

export function JobBar({ label, job }: { label: string; job?: Job }) {
  const { step = "", done = 0, total = 0 } = job?.progress ?? {};
  return (
    <div className="job-bar">
      <div className="grow stack tight">
        <div className="row">
          <strong>{label}</strong>
          <span className="muted truncate">{job?.state === "queued" ? "Waiting for its turn" : capitalise(step)}</span>
        </div>
        <Progress label={label} value={total > 0 ? done / total : undefined} />
      </div>
      <Button size="small" disabled={!job} onClick={() => job && cancelJob(job.id)}>
        Cancel
      </Button>
    </div>
  );
}

/** The jobs that a page shows, and that therefore need no toast. */
export const jobsInView = createStore<number[]>([]);

/** The progress of what `useJob` started, with a button to cancel it. Blank unless it runs. */
export function JobProgress({ label, job: { running, job } }: { label: string; job: { running: boolean; job?: Job } }) {
  const id = job?.id;
  useEffect(() => {
    if (id === undefined) return;
    jobsInView.update((ids) => [...ids, id]);
    return () => jobsInView.update((ids) => ids.filter((other) => other !== id));
  }, [id]);
  return running ? <JobBar label={label} job={job} /> : null;
}
