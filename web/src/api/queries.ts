import { keepPreviousData, QueryClient, useMutation, useQuery } from "@tanstack/react-query";
import type { UseMutationResult, UseQueryResult } from "@tanstack/react-query";

import { toast } from "../ui/toast";
import { request, type ApiError, type Params } from "./client";

// The server is usually on this computer, so it matters not whether the browser thinks itself online.
export const queryClient = new QueryClient({
  defaultOptions: {
    queries: { retry: false, refetchOnWindowFocus: false, networkMode: "always" },
    mutations: { networkMode: "always" },
  },
});

export interface Workspace {
  name: string;
  path: string;
  rules: string;
  uploads: string;
  made: string;
  folders: string[];
  commit: number;
  revision: string;
  upload_limit: number;
  /** The master that checks and discovery are submitted to. */
  spark: string | null;
}

const liveQueries = { queryKey: ["live"] };

/** Whether the screen may show an older workspace than the one last polled. */
let behind = false;

async function reloadLiveQueries(): Promise<void> {
  behind = false;
  // A first load that is under way may have been answered before the change.
  await queryClient.cancelQueries(liveQueries);
  await queryClient.invalidateQueries(liveQueries);
}

const workspaceQuery = {
  queryKey: ["workspace"],
  queryFn: async (): Promise<Workspace> => {
    const now = await request<Workspace>("GET", "/workspace").catch((error: unknown) => {
      behind = true;
      throw error;
    });
    behind ||= hasMoved(now);
    // Slow answers are waited for, or a busy colleague would keep them from ever arriving.
    if (behind && queryClient.isFetching(liveQueries) === 0) void reloadLiveQueries();
    return now;
  },
};

function hasMoved(now: Workspace): boolean {
  const before = queryClient.getQueryData<Workspace>(workspaceQuery.queryKey);
  return before !== undefined && (before.commit !== now.commit || before.revision !== now.revision);
}

/** With `poll`, which the app's frame sets, other people's changes reload what is on the screen. */
export function useWorkspace({ poll = false } = {}): UseQueryResult<Workspace, ApiError> {
  return useQuery({ ...workspaceQuery, staleTime: Infinity, refetchInterval: poll && 2000 });
}

/** Reloads what is on the screen. The workspace is read first, so that the next poll does not reload it all again. */
export async function refresh(): Promise<void> {
  const now = await request<Workspace>("GET", "/workspace").catch(() => undefined);
  if (now) queryClient.setQueryData(workspaceQuery.queryKey, now);
  await reloadLiveQueries();
}

export interface QueryOptions {
  /** Asks by POST, for a route that takes a body and changes nothing. */
  body?: unknown;
  /** Shows the previous answer while the next one loads, as paging and live previews want. */
  keep?: boolean;
  /** False for a costly answer that does not depend on the workspace. */
  live?: boolean;
}

/** Reads a route, and again whenever the workspace changes. A null path reads nothing. */
export function useApi<T>(
  path: string | null,
  params?: Params,
  options: QueryOptions = {},
): UseQueryResult<T, ApiError> {
  const { body, keep = false, live = true } = options;
  return useQuery<T, ApiError>({
    queryKey: [live ? "live" : "fixed", path, params, body],
    queryFn: ({ signal }) => request<T>(body === undefined ? "GET" : "POST", path!, { params, body, signal }),
    enabled: path !== null,
    placeholderData: keep ? keepPreviousData : undefined,
  });
}

export interface ActionOptions<Input, Output> {
  onSuccess?: (output: Output, input: Input) => void;
  /** True where the caller shows `error` itself; otherwise a toast does. */
  quiet?: boolean;
}

/** Makes a change. It is pending until the screen shows the outcome, so the next change has a fresh revision. */
export function useAction<Input = void, Output = unknown>(
  change: (input: Input) => Promise<Output>,
  { onSuccess, quiet = false }: ActionOptions<Input, Output> = {},
): UseMutationResult<Output, ApiError, Input> {
  return useMutation<Output, ApiError, Input>({
    mutationFn: (input) => change(input).finally(refresh),
    onSuccess: (output, input) => onSuccess?.(output, input),
    onError: (error) => {
      if (!quiet) toast.error(error);
    },
  });
}
