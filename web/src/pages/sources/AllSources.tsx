import { ArrowRight, Lock, Trash2 } from "lucide-react";
import { useState } from "react";

import { api, useAction } from "../../api";
import { href } from "../../router";
import {
  Button,
  Card,
  Diagnostics,
  Dialog,
  IconButton,
  LinkButton,
  Notice,
  Page,
  plural,
  Table,
  toast,
} from "../../ui";
import { DropZone } from "./DropZone";
import type { Source } from "./types";

function RemoveDialog({ source, onClose }: { source: Source; onClose: () => void }) {
  const { name, statement, used_by } = source;
  const remove = useAction(() => api.delete(`/sources/${encodeURIComponent(name)}`, { expected: statement }), {
    quiet: true,
    onSuccess: () => {
      toast.success(`Removed ${name}`);
      onClose();
    },
  });
  const inUse = used_by.length > 0;
  return (
    <Dialog
      title={`Remove ${name}?`}
      onClose={onClose}
      footer={
        <>
          <Button onClick={onClose} data-autofocus>
            Cancel
          </Button>
          {inUse ? (
            <LinkButton href={href("/rules")}>Go to the rules</LinkButton>
          ) : (
            <Button variant="danger" icon={Trash2} busy={remove.isPending} onClick={() => remove.mutate()}>
              Remove
            </Button>
          )}
        </>
      }
    >
      {inUse ? (
        <Notice tone="warning" title="It is still in use">
          First remove or change what reads it: {used_by.join(", ")}.
        </Notice>
      ) : (
        <p>
          Its files stay as they are. At the next run the workspace drops its copy of the rows, with any decisions about
          them, so export those first.
        </p>
      )}
      <Diagnostics error={remove.error} />
    </Dialog>
  );
}

function SourceRow({ source, onRemove }: { source: Source; onRemove: () => void }) {
  const options = Object.entries(source.options)
    .map(([name, value]) => `${name} = ${value}`)
    .join(", ");
  return (
    <tr>
      <th scope="row" className="truncate">
        <a href={href("/sources", { source: source.name })}>
          <strong>{source.name}</strong>
        </a>
      </th>
      <td className="truncate" title={source.location}>
        {source.location || <span className="muted">No path in the rules</span>}
      </td>
      <td className="truncate" title={options}>
        {options ? <code>{options}</code> : <span className="muted">Detected</span>}
      </td>
      <td className="muted" title={source.used_by.join(", ")}>
        {source.used_by.length > 0 ? plural(source.used_by.length, "rule") : "No rule yet"}
      </td>
      <td>
        {source.locked ? (
          <span className="sources-lock muted" title={source.locked}>
            <Lock role="img" aria-label={source.locked} />
          </span>
        ) : (
          <IconButton icon={Trash2} size="small" label={`Remove ${source.name}`} onClick={onRemove} />
        )}
      </td>
    </tr>
  );
}

export function AllSources({ sources }: { sources: Source[] }) {
  const [removing, setRemoving] = useState<Source>();
  return (
    <Page
      title="Sources"
      description="The tables and graphs that the rules check. Limno never changes their files."
      actions={
        sources.length > 0 && (
          <LinkButton icon={ArrowRight} href={href("/rules")}>
            Go on to the rules
          </LinkButton>
        )
      }
    >
      <DropZone first={sources.length === 0} />
      {sources.length > 0 && (
        <Card flush>
          <Table label="Sources" className="sources-list">
            <thead>
              <tr>
                <th>Name</th>
                <th>Location</th>
                <th>How it is read</th>
                <th>Read by</th>
                <th>
                  <span className="visually-hidden">Actions</span>
                </th>
              </tr>
            </thead>
            <tbody>
              {sources.map((source) => (
                <SourceRow key={source.name} source={source} onRemove={() => setRemoving(source)} />
              ))}
            </tbody>
          </Table>
        </Card>
      )}
      {removing && <RemoveDialog source={removing} onClose={() => setRemoving(undefined)} />}
    </Page>
  );
}
