import { ArrowUp, File, Folder, FolderOpen } from "lucide-react";
import { useState } from "react";

import { useApi } from "../api/queries";
import { Button, IconButton } from "./Button";
import { Dialog } from "./Dialog";
import { FieldContext, Input, SearchInput } from "./fields";
import { baseName, formatBytes, formatNumber } from "./format";
import { Empty, Loaded } from "./states";

interface Entry {
  name: string;
  path: string;
  kind: "folder" | "file";
  size: number | null;
}

interface Listing {
  path: string | null;
  parent: string | null;
  entries: Entry[];
  total: number;
}

export interface PickOptions {
  /** What may be chosen. */
  kind?: "file" | "folder" | "any";
  /** Shows only the files whose names end in one of these. */
  extensions?: readonly string[];
}

type FilePickerProps = PickOptions & { title?: string; onPick: (path: string) => void; onClose: () => void };

/** A dialog that browses the folders which the server may read. It closes once a path is picked. */
export function FilePicker({ kind = "file", extensions, title, onPick, onClose }: FilePickerProps) {
  const [folder, setFolder] = useState<string | null>(null);
  const [filter, setFilter] = useState("");
  const listing = useApi<Listing>("/files", { path: folder }, { keep: true });

  function open(path: string | null): void {
    setFolder(path);
    setFilter("");
  }

  function pick(path: string): void {
    onPick(path);
    onClose();
  }

  function isShown(entry: Entry): boolean {
    const name = entry.name.toLowerCase();
    const fits = entry.kind === "folder" || (extensions?.some((extension) => name.endsWith(extension)) ?? true);
    return fits && name.includes(filter.toLowerCase());
  }

  const footer = (
    <>
      <Button onClick={onClose}>Cancel</Button>
      {kind !== "file" && (
        <Button variant="primary" disabled={!folder} onClick={() => folder && pick(folder)}>
          Choose this folder
        </Button>
      )}
    </>
  );
  const heading = title ?? `Choose a ${kind === "any" ? "file or folder" : kind}`;
  return (
    <Dialog title={heading} size="wide" onClose={onClose} footer={footer}>
      <div className="row">
        <IconButton
          icon={ArrowUp}
          label="Up one folder"
          variant="default"
          disabled={!folder}
          onClick={() => open(listing.data?.parent ?? null)}
        />
        <span className="grow truncate muted" title={folder ?? undefined} aria-live="polite">
          {folder ?? "Folders that Limno may read"}
        </span>
        <SearchInput label="Filter by name" value={filter} onValue={setFilter} />
      </div>
      <div className="file-list">
        <Loaded query={listing}>
          {({ path, entries, total }) => {
            const shown = entries.filter(isShown);
            if (shown.length === 0) return <Empty icon={FolderOpen} title="Nothing to choose here" />;
            return (
              <ul className="plain-list" aria-label="Files and folders">
                {shown.map((entry) => (
                  <li key={entry.path}>
                    <button
                      type="button"
                      disabled={entry.kind === "file" && kind === "folder"}
                      onClick={() => (entry.kind === "folder" ? open : pick)(entry.path)}
                    >
                      {entry.kind === "folder" ? <Folder className="file-folder" /> : <File />}
                      <span className="grow truncate">{baseName(entry.name)}</span>
                      <span className="muted small truncate">
                        {path === null ? entry.path : entry.size !== null && formatBytes(entry.size)}
                      </span>
                    </button>
                  </li>
                ))}
                {total > entries.length && (
                  <li className="muted small file-more">
                    These are the first {formatNumber(entries.length)} of {formatNumber(total)}. Type the path of
                    another.
                  </li>
                )}
              </ul>
            );
          }}
        </Loaded>
      </div>
    </Dialog>
  );
}

type PathInputProps = PickOptions & { value: string; onValue: (path: string) => void; placeholder?: string };

/** For a Field: a path that is typed, or picked with Browse. */
export function PathInput({ value, onValue, placeholder, ...options }: PathInputProps) {
  const [browsing, setBrowsing] = useState(false);
  return (
    <div className="row">
      <Input className="grow" value={value} onValue={onValue} placeholder={placeholder} />
      <Button icon={FolderOpen} onClick={() => setBrowsing(true)}>
        Browse
      </Button>
      <FieldContext value={{}}>
        {browsing && <FilePicker {...options} onPick={onValue} onClose={() => setBrowsing(false)} />}
      </FieldContext>
    </div>
  );
}
