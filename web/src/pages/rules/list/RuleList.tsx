import { FileCode, ListChecks, Pencil, Play, Plus, SearchX, Sparkles, Trash2 } from "lucide-react";
import { useState } from "react";

import { href, navigate, useParam } from "../../../router";
import {
  Badge,
  baseName,
  Button,
  capitalise,
  Card,
  Empty,
  IconButton,
  LinkButton,
  Notice,
  plural,
  SearchInput,
  Select,
} from "../../../ui";
import { namesOf, prefixesOf, useLive } from "../queries";
import { Details, mentions, Row, Rows } from "../Rows";
import type { Outline, Statement } from "../types";
import { EditStatement } from "./EditStatement";
import { useRemoval } from "./removal";

function NoRules() {
  const actions = (
    <>
      <LinkButton variant="primary" icon={Sparkles} href={href("/rules/discover")}>
        Discover rules
      </LinkButton>
      <LinkButton icon={Plus} href={href("/rules/build")}>
        Build a rule
      </LinkButton>
    </>
  );
  return (
    <Card>
      <Empty icon={ListChecks} title="No rules yet" action={actions}>
        Let Limno find what your data mostly obeys, or build a rule step by step.
      </Empty>
    </Card>
  );
}

function Facts({
  statement: { kind, sources, warn, tolerate, file },
  broken,
}: {
  statement: Statement;
  broken: boolean;
}) {
  return (
    <>
      {sources.length > 0 && <span>on {sources.join(", ")}</span>}
      {kind !== "rule" && <Badge tone="accent">{kind}</Badge>}
      {warn && <Badge tone="warning">only warns</Badge>}
      {tolerate && <Badge>tolerates {tolerate}</Badge>}
      {file !== null && <Badge>from {baseName(file)}</Badge>}
      {broken && <Badge tone="danger">has a mistake</Badge>}
    </>
  );
}

function sentenceOf({ kind, name, english, description, sources }: Statement): string {
  if (kind === "view") return english || `A view of ${sources.join(", ") || "nothing"}.`;
  return description || english || name;
}

const keyOf = ({ kind, name }: Statement): string => `${kind} ${name}`;

export function RuleList({ outline }: { outline: Outline }) {
  const [query, setQuery] = useParam("q");
  const [source, setSource] = useParam("source");
  const [editing, setEditing] = useState<Statement | null>(null);
  // The outline knows only the mistakes that show without the data.
  const checked = useLive<Outline>("/rules/diagnostics", outline.text).data ?? outline;
  const broken = new Set(checked.statements.filter(({ diagnostics }) => diagnostics.length > 0).map(keyOf));

  const removing = useRemoval();

  const all = (["rule", "map", "view"] as const).flatMap((kind) =>
    outline.statements.filter((one) => one.kind === kind),
  );
  const shown = all.filter(
    (one) => (!source || one.sources.includes(source)) && mentions(query, one.text, one.english, ...one.sources),
  );
  const tools = (
    <>
      <SearchInput label="Search rules" value={query} onValue={setQuery} />
      <Select
        aria-label="Source"
        placeholder="All sources"
        options={namesOf(outline, "source")}
        value={source}
        onValue={setSource}
      />
      <span className="grow" />
      <LinkButton icon={Plus} href={href("/rules/build")}>
        New rule
      </LinkButton>
      <LinkButton variant="primary" icon={Play} href={href("/overview")}>
        Run them…
      </LinkButton>
    </>
  );
  const [mistake] = checked.diagnostics;

  return (
    <>
      {mistake && (
        <Notice
          tone="danger"
          title={`The rules file has ${plural(checked.diagnostics.length, "mistake")}`}
          action={
            <LinkButton size="small" href={href("/rules/text", { line: mistake.file === null ? mistake.line : null })}>
              Show in the text
            </LinkButton>
          }
        >
          {capitalise(mistake.message)}
        </Notice>
      )}
      {all.length === 0 ? (
        <NoRules />
      ) : (
        <Rows
          label="All rules"
          items={shown}
          keyOf={keyOf}
          selectable={({ file }) => file === null}
          tools={tools}
          bulk={(selected) => (
            <Button variant="danger" icon={Trash2} busy={removing.isPending} onClick={() => removing.mutate(selected)}>
              Remove selected
            </Button>
          )}
          empty={<Empty icon={SearchX} title="No rule matches" />}
        >
          {(one, selection) => (
            <Row
              key={`${keyOf(one)} ${one.text}`}
              {...selection}
              name={one.name}
              sentence={sentenceOf(one)}
              meaning={one.description ? one.english : undefined}
              facts={<Facts statement={one} broken={broken.has(keyOf(one))} />}
              actions={
                one.file === null && (
                  <>
                    <IconButton icon={Pencil} size="small" label="Edit" onClick={() => setEditing(one)} />
                    <IconButton
                      icon={FileCode}
                      size="small"
                      label="Show in the text"
                      onClick={() => navigate("/rules/text", { line: one.line })}
                    />
                    <IconButton icon={Trash2} size="small" label="Remove" onClick={() => removing.mutate([one])} />
                  </>
                )
              }
            >
              <Details text={one.text} prefixes={prefixesOf(outline)} />
            </Row>
          )}
        </Rows>
      )}
      {editing && <EditStatement outline={outline} statement={editing} onClose={() => setEditing(null)} />}
    </>
  );
}
