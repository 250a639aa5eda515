import { Eye, Plus } from "lucide-react";
import type { ReactNode } from "react";

import { useAction } from "../../../api";
import { navigate } from "../../../router";
import { createStore, useStore } from "../../../store";
import { Button, Card, Checkbox, Diagnostics, Empty, Field, Loading, plural, Select, toast } from "../../../ui";
import { Code } from "../Code";
import { blankHeading, nameProblem, ruleText, tolerateProblem } from "../heading";
import { HeadingFields } from "../HeadingFields";
import { isSound, PreviewPane } from "../PreviewPane";
import { editRules, namesOf, prefixesOf, useOffers, usePreview } from "../queries";
import { unused } from "../spelling";
import type { Column, Outline } from "../types";
import { Unfinished } from "./conditions";
import {
  blankDraft,
  kinds,
  limitedTo,
  ruleBody,
  suggestedName,
  withKind,
  type Draft,
  type Kind,
  type Table,
} from "./draft";
import { KindForm } from "./KindForm";
import { blankPattern, isEmpty, variablesOf, viewOf, withOptional } from "./pattern";
import { PatternEditor } from "./PatternEditor";

const blankForm = {
  source: "",
  otherGraphs: [] as string[],
  pattern: blankPattern,
  draft: blankDraft,
  heading: blankHeading,
};
// A visit to another screen leaves the form as it is.
const form = createStore(blankForm);
const set = (change: Partial<typeof blankForm>): void => form.update((now) => ({ ...now, ...change }));

function Step({ title, children }: { title: string; children: ReactNode }) {
  return (
    <section className="rules-step stack" aria-label={title}>
      <h2>{title}</h2>
      {children}
    </section>
  );
}

function OtherGraph({ name, chosen }: { name: string; chosen: string[] }) {
  if (!useOffers(name).data?.graph) return null;
  const choose = (on: boolean): void =>
    set({ otherGraphs: on ? [...chosen, name] : chosen.filter((other) => other !== name) });
  return <Checkbox label={`Together with ${name}`} checked={chosen.includes(name)} onValue={choose} />;
}

function KindPicker({ kind, onKind }: { kind: Kind | null; onKind: (kind: Kind) => void }) {
  return (
    <div className="rules-kinds" role="radiogroup" aria-label="Kind of rule">
      {Object.entries(kinds).map(([value, { title, says }]) => (
        <label key={value}>
          <input
            type="radio"
            name="kind"
            aria-label={title}
            checked={kind === value}
            onChange={() => onKind(value as Kind)}
          />
          <strong>{title}</strong>
          <span className="muted small">{says}</span>
        </label>
      ))}
    </div>
  );
}

function attempt(draft: Draft, table: Table | null, parentColumns: Column[]): { body?: string; request?: string } {
  if (!table) return {};
  try {
    return { body: ruleBody(draft, table, parentColumns) };
  } catch (error) {
    if (error instanceof Unfinished) return { request: error.message };
    throw error;
  }
}

export function Builder({ outline }: { outline: Outline }) {
  const state = useStore(form);
  const tables = namesOf(outline, "source", "view");
  const sources = namesOf(outline, "source");
  const source = tables.includes(state.source) ? state.source : sources.length === 1 ? sources[0]! : "";
  const offers = useOffers(source);
  const graphs = [source, ...state.otherGraphs.filter((name) => sources.includes(name))];
  const graph = useOffers(offers.data?.graph ? graphs.join(", ") : "").data?.graph ?? offers.data?.graph;

  // The matches of a graph's pattern make a table, which takes the same rules as any other.
  const pattern = withOptional(state.pattern, state.draft.kind === "required" ? state.draft.columns : []);
  const view = graph && !isEmpty(pattern) ? viewOf(pattern, graphs, outline, graph.prefixes) : null;
  const matches = usePreview(view?.text ?? "");
  const columns = graph ? matches.data?.views.at(-1)?.columns : offers.data?.columns;
  const table = columns ? { name: view?.name ?? source, columns } : null;

  const draft = limitedTo(state.draft, columns ?? []);
  const { body, request } = attempt(draft, table, useOffers(draft.parent).data?.columns ?? []);
  const taken = namesOf(outline, "rule", "map");
  const suggestion = unused(suggestedName(draft, table?.name ?? ""), taken);
  const heading = { ...state.heading, name: state.heading.name || suggestion };
  const headingIsSound = !(nameProblem(heading.name, taken) ?? tolerateProblem(heading.tolerate));
  const written = body && ruleText(headingIsSound ? heading : { ...blankHeading, name: suggestion }, body);
  const text = written ? [view?.text, written].filter(Boolean).join("\n") : "";
  const preview = usePreview(text);

  const adding = useAction(() => editRules([{ text }]), {
    onSuccess() {
      toast.success("Added the rule", { action: { label: "Show", onClick: () => navigate("/rules") } });
      set({ draft: blankDraft, heading: blankHeading });
    },
  });

  const prefixes = [...(graph?.prefixes ?? []), ...prefixesOf(outline)];
  const next = request ?? (graph ? "Choose a class or a property." : "Choose the data that the rule is about.");
  return (
    <div className="rules-builder">
      <Card flush>
        <Step title="Data">
          <Field label="Source or view" hint={offers.data && plural(offers.data.rows, graph ? "triple" : "row")}>
            <Select
              placeholder="Choose…"
              options={tables}
              value={source}
              onValue={(name) => set({ ...blankForm, source: name })}
            />
          </Field>
          {graph &&
            sources.map((name) => name !== source && <OtherGraph key={name} name={name} chosen={state.otherGraphs} />)}
          {offers.isLoading && <Loading label={`Reading ${source}`} />}
          <Diagnostics error={offers.error} />
        </Step>
        {graph && (
          <Step title="Pattern">
            <PatternEditor
              key={source}
              graphs={graphs.join(", ")}
              before={[]}
              node={pattern}
              taken={variablesOf(pattern)}
              onChange={(changed) => set({ pattern: changed })}
            />
          </Step>
        )}
        {table && (
          <Step title="What must hold">
            <KindPicker kind={draft.kind} onKind={(kind) => set({ draft: withKind(draft, kind, table.columns) })} />
            {draft.kind && (
              <KindForm
                draft={draft}
                columns={table.columns}
                tables={tables}
                rows={graph ? "matches" : "rows"}
                set={(change) => set({ draft: { ...draft, ...change } })}
              />
            )}
          </Step>
        )}
        {table && draft.kind && (
          <Step title="Name and severity">
            <HeadingFields
              heading={state.heading}
              taken={taken}
              suggestion={suggestion}
              onChange={(changed) => set({ heading: changed })}
            />
          </Step>
        )}
      </Card>
      <Card
        title="Preview"
        className="rules-builder-preview"
        actions={
          <Button
            variant="primary"
            icon={Plus}
            disabled={!text || !headingIsSound || !isSound(preview)}
            busy={adding.isPending}
            onClick={() => adding.mutate()}
          >
            Add rule
          </Button>
        }
      >
        <div className="stack">
          {text || view ? (
            <>
              <PreviewPane preview={text ? preview : matches} prefixes={prefixes} />
              {request && <p className="muted">Next: {request}</p>}
              <details>
                <summary className="muted small">As it is written in the rules file</summary>
                <Code text={text || (view?.text ?? "")} />
              </details>
            </>
          ) : (
            <Empty icon={Eye} title={next}>
              The rule appears here in English, with what it finds in your data.
            </Empty>
          )}
        </div>
      </Card>
    </div>
  );
}
