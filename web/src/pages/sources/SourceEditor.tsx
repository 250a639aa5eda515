import { Check, ChevronRight, FolderOpen, Plus } from "lucide-react";
import { useState } from "react";

import { api, useAction, useApi, useWorkspace } from "../../api";
import { href, navigate } from "../../router";
import {
  Button,
  Card,
  Diagnostics,
  Field,
  FilePicker,
  IconButton,
  Input,
  LinkButton,
  Notice,
  Page,
  toast,
  useDebounced,
} from "../../ui";
import { isMapped, locationOf, unmapped } from "./options";
import { Preview } from "./Preview";
import { ReadingForm } from "./ReadingForm";
import type { Draft, Sample, Source, SourceList } from "./types";
import { dismissUploads } from "./uploads";

const draftOf = ({ name, location, columns, options }: Draft): Draft => ({ name, location, columns, options });

/** The latest value that was there, so that the form keeps its shape while an option is wrong. */
function useLastKnown<T>(value: T | undefined): T | undefined {
  const [known, setKnown] = useState(value);
  if (value !== undefined && value !== known) setKnown(value);
  return value ?? known;
}

/** Adds a source, or with `source` changes that one. */
export function SourceEditor({ start, source }: { start: Draft; source?: Source }) {
  const rules = useWorkspace().data?.rules;
  const [draft, setDraft] = useState(draftOf(start));
  const [base, setBase] = useState(source);
  const [picking, setPicking] = useState(false);
  const change = (changes: Partial<Draft>): void => setDraft((old) => ({ ...old, ...changes }));

  const settled = useDebounced(draft);
  const mapped = isMapped(settled.options);
  // Each reads the whole source, which no decision and no run changes.
  const asked = { keep: true, live: false };
  const sample = useApi<Sample>("/sources/sample", undefined, { body: settled, ...asked });
  const records = useApi<Sample>(mapped ? "/sources/sample" : null, undefined, { body: unmapped(settled), ...asked });
  const newest = mapped ? records : sample;
  const known = useLastKnown(newest.isPlaceholderData ? undefined : newest.data);

  function adopt(latest: Source): void {
    setBase(latest);
    setDraft(draftOf(latest));
  }
  const save = useAction(
    () =>
      base
        ? api.put<SourceList>(`/sources/${encodeURIComponent(base.name)}`, { ...draft, expected: base.statement })
        : api.post<SourceList>("/sources", draft),
    {
      quiet: true,
      onSuccess: ({ sources }) => {
        const saved = sources.find(({ name }) => name === draft.name);
        if (base && saved) adopt(saved);
        toast.success(`${base ? "Saved" : "Added"} ${draft.name}`, { detail: base && "It counts from the next run." });
        if (base) return;
        dismissUploads(({ path = "" }) => locationOf(path, rules) === draft.location);
        navigate("/sources", undefined, { replace: true });
      },
    },
  );
  const edited = !base || JSON.stringify(draft) !== JSON.stringify(draftOf(base));
  const overtaken = source && source.statement !== base?.statement && !save.isPending;
  const locked = source?.locked;
  if (overtaken && !edited) adopt(source);

  const saveButton = (
    <Button
      variant="primary"
      icon={base ? Check : Plus}
      busy={save.isPending}
      disabled={!edited || sample.isError}
      onClick={() => save.mutate()}
    >
      {base ? "Save changes" : "Add source"}
    </Button>
  );
  return (
    <Page
      fill
      className="sources-page"
      title={
        <span className="row tight">
          <a className="muted" href={href("/sources")}>
            Sources
          </a>
          <ChevronRight className="muted" />
          <span className="truncate">{base ? base.name : "New source"}</span>
        </span>
      }
      actions={
        !locked && (
          <>
            {!base && <LinkButton href={href("/sources")}>Cancel</LinkButton>}
            {base && edited && <Button onClick={() => adopt(base)}>Discard changes</Button>}
            {saveButton}
          </>
        )
      }
    >
      {locked && (
        <Notice
          title="This source cannot be changed here"
          action={
            source.statement ? (
              <LinkButton size="small" href={href("/rules")}>
                Go to the rules
              </LinkButton>
            ) : (
              <Button size="small" onClick={() => setPicking(true)}>
                Choose its file
              </Button>
            )
          }
        >
          {locked}
        </Notice>
      )}
      {overtaken && edited ? (
        <Notice
          tone="warning"
          title="Someone else has changed this source"
          action={
            <>
              <Button
                size="small"
                onClick={() => {
                  save.reset();
                  adopt(source);
                }}
              >
                Take theirs
              </Button>
              <Button
                size="small"
                onClick={() => {
                  save.reset();
                  setBase(source);
                }}
              >
                Keep mine
              </Button>
            </>
          }
        >
          <code>{source.statement}</code>
        </Notice>
      ) : (
        <Diagnostics error={save.error} />
      )}
      <div className="sources-editor">
        <Card title="How it is read" className="sources-form">
          <fieldset className="stack" disabled={Boolean(locked)}>
            {!base && (
              <Field label="Name" hint="What the rules call it">
                <Input value={draft.name} onValue={(name) => change({ name })} />
              </Field>
            )}
            <Field label="Location" hint="A file, a folder, or a pattern such as orders/*.csv">
              <div className="row tight">
                <Input
                  className="grow"
                  title={draft.location}
                  value={draft.location}
                  onValue={(location) => change({ location })}
                />
                <IconButton variant="default" icon={FolderOpen} label="Browse" onClick={() => setPicking(true)} />
              </div>
            </Field>
            <ReadingForm options={draft.options} known={known} onOptions={(options) => change({ options })} />
          </fieldset>
        </Card>
        <Preview
          draft={settled}
          sample={sample}
          waiting={settled !== draft}
          options={draft.options}
          onOptions={locked ? undefined : (options) => change({ options })}
        />
      </div>
      {picking && (
        <FilePicker
          kind="any"
          onClose={() => setPicking(false)}
          onPick={(path) => {
            if (locked) navigate("/sources", { path, source: draft.name });
            else change({ location: locationOf(path, rules) });
          }}
        />
      )}
    </Page>
  );
}
