import { CircleAlert, FileCheck, FileUp, FolderOpen, Upload as UploadIcon, X } from "lucide-react";
import { useEffect, useEffectEvent, useRef, useState } from "react";

import { useWorkspace } from "../../api";
import { href, navigate } from "../../router";
import { useStore } from "../../store";
import { Button, Card, cx, FilePicker, formatBytes, IconButton, LinkButton, Progress } from "../../ui";
import { dismissUploads, uploadFile, uploads, type Upload } from "./uploads";

/** Takes files dropped anywhere in the window, and tells whether some hover over it. */
function useDroppedFiles(take: (files: File[]) => void): boolean {
  const [hovering, setHovering] = useState(false);
  const onDrag = useEffectEvent((event: DragEvent) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    setHovering(event.type === "dragover" || (event.type === "dragleave" && event.relatedTarget !== null));
    if (event.type === "drop") take([...event.dataTransfer.files]);
  });
  useEffect(() => {
    const listening = new AbortController();
    for (const type of ["dragover", "dragleave", "drop"] as const) {
      addEventListener(type, (event) => onDrag(event), { signal: listening.signal });
    }
    return () => listening.abort();
  }, []);
  return hovering;
}

function UploadRow({ upload: { id, name, size, sent, path, error } }: { upload: Upload }) {
  const Icon = error ? CircleAlert : path ? FileCheck : FileUp;
  const sending = !path && !error;
  return (
    <li className={cx("sources-upload", error ? "tone-danger" : path ? "tone-success" : "tone-accent")}>
      <Icon />
      <div className="grow stack tight">
        <div className="row">
          <strong className="truncate">{name}</strong>
          <span className="muted small">
            {sending && `${formatBytes(sent)} of `}
            {formatBytes(size)}
          </span>
        </div>
        {sending && <Progress label={`Uploading ${name}`} value={size > 0 ? sent / size : undefined} />}
        {error && <p role="alert">{error}</p>}
      </div>
      {path && (
        <LinkButton size="small" href={href("/sources", { path })} aria-label={`Set up ${name}`}>
          Set up
        </LinkButton>
      )}
      <IconButton
        icon={X}
        size="small"
        label={`${sending ? "Cancel" : "Dismiss"} ${name}`}
        onClick={() => dismissUploads((upload) => upload.id === id)}
      />
    </li>
  );
}

export function DropZone({ first }: { first: boolean }) {
  const limit = useWorkspace().data?.upload_limit;
  const pending = useStore(uploads);
  const input = useRef<HTMLInputElement>(null);
  const [picking, setPicking] = useState(false);

  async function take(files: File[]): Promise<void> {
    const [path, ...others] = await Promise.all(files.map((file) => uploadFile(file, limit)));
    // The input is gone if the user has left this screen meanwhile.
    if (path && others.length === 0 && input.current) navigate("/sources", { path });
  }
  const hovering = useDroppedFiles((files) => void take(files));

  return (
    <>
      <div className={cx("sources-drop", first && "sources-drop-first", hovering && "sources-drop-over")}>
        <span className="state-icon tone-accent">
          <UploadIcon />
        </span>
        <div className="grow">
          <h2>{first ? "Drop your first files here" : "Drop files here"}</h2>
          <p className="muted">
            CSV, Excel, Parquet, JSON, XML, RDF or logs. You see how each is read before it is added.
          </p>
        </div>
        <div className="row wrap">
          <Button variant="primary" icon={FileUp} onClick={() => input.current?.click()}>
            Upload files
          </Button>
          <Button icon={FolderOpen} onClick={() => setPicking(true)}>
            Choose from a folder
          </Button>
        </div>
        <input
          ref={input}
          type="file"
          multiple
          hidden
          aria-label="Files to upload"
          onChange={({ target }) => {
            void take([...(target.files ?? [])]);
            target.value = "";
          }}
        />
      </div>
      {pending.length > 0 && (
        <Card title="Uploads" flush>
          <ul className="plain-list">
            {pending.map((upload) => (
              <UploadRow key={upload.id} upload={upload} />
            ))}
          </ul>
        </Card>
      )}
      {picking && (
        <FilePicker kind="any" onPick={(path) => navigate("/sources", { path })} onClose={() => setPicking(false)} />
      )}
    </>
  );
}
