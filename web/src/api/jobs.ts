import { useQuery } from "@tanstack/react-query";

import { createStore, useStore } from "../store";
import { toast } from "../ui/toast";
import { api, ApiError, type Diagnostic } from "./client";
import { queryClient, refresh } from "./queries";

export interface Job<Result = unknown> {
  id: number;
  kind: string;
  state: "queued" | "running" | "done" | "failed" | "cancelled";
  progress: { step: string; done: number; total: number };
  result?: Result | null;
}

interface Attempt<Result> {
  running: boolean;
  job?: Job<Result>;
  result?: Result;
  error?: ApiError;
}

export interface JobHandle<Result> extends Attempt<Result> {
  /** Posts to a route that starts a job. Gives its result, or undefined if it failed or was cancelled. */
  start(path: string, body?: unknown): Promise<Result | undefined>;
  cancel(): void;
  reset(): void;
}

const attempts = createStore<Record<string, Attempt<unknown>>>({});

const isUnfinished = (job: Job): boolean => job.state === "queued" || job.state === "running";

export function cancelJob(id: number): void {
  api.delete(`/jobs/${id}`).catch(toast.error);
}

async function follow<Result>(id: number, onProgress: (job: Job<Result>) => void): Promise<Job<Result>> {
  for (let pause = 30; ; pause = Math.min(pause * 1.5, 400)) {
    const job = await api.get<Job<Result>>(`/jobs/${id}`);
    if (!isUnfinished(job)) return job;
    onProgress(job);
    await new Promise((resolve) => setTimeout(resolve, pause));
  }
}

async function attempt<Result>(path: string, body: unknown, show: (state: Attempt<Result>) => void) {
  show({ running: true });
  try {
    const started = await api.post<{ job: number }>(path, body);
    const job = await follow<Result>(started.job, (job) => show({ running: true, job }));
    await Promise.all([refresh(), queryClient.invalidateQueries({ queryKey: ["jobs"] })]);
    const errors = (job.result as { errors?: Diagnostic[] } | null)?.errors ?? [];
    const error = job.state === "failed" ? new ApiError(422, errors, job.result) : undefined;
    return { running: false, job, error, result: job.state === "done" ? (job.result as Result) : undefined };
  } catch (error) {
    return { running: false, error: error as ApiError };
  }
}

/** A job and its outcome, which are kept under `key` while the user visits other pages. */
export function useJob<Result>(key: string): JobHandle<Result> {
  const state = (useStore(attempts)[key] ?? { running: false }) as Attempt<Result>;
  const show = (next: Attempt<Result>): void => attempts.update((all) => ({ ...all, [key]: next }));
  return {
    ...state,
    async start(path, body) {
      if (attempts.get()[key]?.running) return undefined;
      const outcome: Attempt<Result> = await attempt(path, body, show);
      show(outcome);
      return outcome.result;
    },
    cancel: () => state.job && cancelJob(state.job.id),
    reset: () => show({ running: false }),
  };
}

/** Everyone's unfinished jobs. */
export function useUnfinishedJobs(): Job[] {
  const { data } = useQuery({
    queryKey: ["jobs"],
    queryFn: async () => (await api.get<{ jobs: Job[] }>("/jobs")).jobs.filter(isUnfinished),
    refetchInterval: (query) => (query.state.data?.length ? 500 : 2000),
  });
  return data ?? [];
}
