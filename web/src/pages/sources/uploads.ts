import { api, diagnosticsOf } from "../../api";
import { createStore } from "../../store";
import { capitalise, formatBytes } from "../../ui";

export interface Upload {
  id: number;
  name: string;
  size: number;
  sent: number;
  /** Where the server put it, once it is whole. */
  path?: string;
  error?: string;
  abort: AbortController;
}

/** They go on while the user visits other screens. */
export const uploads = createStore<Upload[]>([]);
let lastId = 0;

/** Stops those that are unfinished. */
export function dismissUploads(chosen: (upload: Upload) => boolean): void {
  uploads.update((all) => {
    for (const upload of all.filter(chosen)) upload.abort.abort();
    return all.filter((upload) => !chosen(upload));
  });
}

/** Gives the file's path on the server, or nothing if it failed or was stopped. */
export async function uploadFile(file: File, limit = Infinity): Promise<string | undefined> {
  const id = ++lastId;
  const abort = new AbortController();
  const change = (changes: Partial<Upload>): void =>
    uploads.update((all) => all.map((upload) => (upload.id === id ? { ...upload, ...changes } : upload)));
  uploads.update((all) => [...all, { id, name: file.name, size: file.size, sent: 0, abort }]);
  try {
    if (file.size > limit)
      throw new Error(`An upload may have ${formatBytes(limit)} at most. Choose it from a folder.`);
    // A folder that is dropped comes as a file that cannot be read.
    await file
      .slice(0, 1)
      .arrayBuffer()
      .catch(() => {
        throw new Error("This cannot be read. If it is a folder, upload the files in it.");
      });
    const { name, path } = await api.upload<{ name: string; path: string }>("/uploads", file, {
      params: { name: file.name },
      signal: abort.signal,
      onProgress: (sent) => change({ sent }),
    });
    change({ name, path });
    return path;
  } catch (error) {
    change({ error: capitalise(diagnosticsOf(error)[0]?.message ?? "") });
    return undefined;
  }
}
