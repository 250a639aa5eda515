export { api, ApiError, apiUrl, diagnosticsOf, request, type Diagnostic, type Params } from "./client";
export { useJob, type Job, type JobHandle } from "./jobs";
export { refresh, useAction, useApi, useWorkspace, type Workspace } from "./queries";
