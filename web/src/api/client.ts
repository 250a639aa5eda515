export type Params = Record<string, string | number | boolean | readonly string[] | null | undefined>;

export interface Diagnostic {
  code: string;
  message: string;
  hint?: string | null;
  file?: string | null;
  line?: number | null;
  column?: number | null;
}

export class ApiError extends Error {
  constructor(
    /** 0 if the server could not be reached. */
    readonly status: number,
    readonly errors: Diagnostic[],
    readonly body?: unknown,
  ) {
    super(errors[0]?.message ?? `The server answered with status ${status}`);
  }
}

export function diagnosticsOf(error: unknown): Diagnostic[] {
  if (error instanceof ApiError && error.errors.length > 0) return error.errors;
  return [{ code: "page", message: error instanceof Error ? error.message : String(error) }];
}

/** Leaves out null, undefined and "", and repeats the name for each item of a list. */
export function queryString(params: Params = {}): string {
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries(params)) {
    for (const item of [value].flat()) if (item != null && item !== "") query.append(name, String(item));
  }
  return query.size > 0 ? `?${query}` : "";
}

export function apiUrl(path: string, params?: Params): string {
  return `/api/v1${path}${queryString(params)}`;
}

function unreachable(): ApiError {
  const hint = "Check that limno serve is still running.";
  return new ApiError(0, [{ code: "unreachable", message: "The server does not answer", hint }]);
}

function decode<T>(status: number, text: string): T {
  let body: unknown;
  try {
    body = JSON.parse(text || "null");
  } catch {
    throw new ApiError(status, []);
  }
  if (status >= 400) throw new ApiError(status, (body as { errors?: Diagnostic[] } | null)?.errors ?? [], body);
  return body as T;
}

export interface RequestOptions {
  params?: Params;
  body?: unknown;
  signal?: AbortSignal;
}

export async function request<T>(method: string, path: string, options: RequestOptions = {}): Promise<T> {
  const { params, body, signal } = options;
  const content =
    body === undefined ? {} : { headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  let status: number, text: string;
  try {
    const response = await fetch(apiUrl(path, params), { method, signal, ...content });
    [status, text] = [response.status, await response.text()];
  } catch (error) {
    throw signal?.aborted ? error : unreachable();
  }
  return decode(status, text);
}

export interface UploadOptions {
  params?: Params;
  signal?: AbortSignal;
  onProgress?: (sent: number, total: number) => void;
}

/** Posts the file as the request's body. Only XMLHttpRequest tells how much has been sent. */
async function upload<T>(path: string, file: Blob, { params, signal, onProgress }: UploadOptions = {}): Promise<T> {
  signal?.throwIfAborted();
  const sending = new XMLHttpRequest();
  await new Promise((resolve, reject) => {
    sending.open("POST", apiUrl(path, params));
    sending.setRequestHeader("Content-Type", "application/octet-stream");
    sending.upload.onprogress = (event) => onProgress?.(event.loaded, event.total);
    sending.onload = resolve;
    sending.onerror = () => reject(unreachable());
    sending.onabort = () => reject(signal?.reason);
    signal?.addEventListener("abort", () => sending.abort());
    sending.send(file);
  });
  return decode(sending.status, sending.responseText);
}

export const api = {
  get: <T>(path: string, params?: Params) => request<T>("GET", path, { params }),
  post: <T>(path: string, body: unknown = {}, params?: Params) => request<T>("POST", path, { body, params }),
  put: <T>(path: string, body: unknown, params?: Params) => request<T>("PUT", path, { body, params }),
  delete: <T>(path: string, body?: unknown, params?: Params) => request<T>("DELETE", path, { body, params }),
  upload,
};
