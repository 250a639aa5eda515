import { CornerDownRight, X } from "lucide-react";
import { useState } from "react";

import {
  Button,
  Checkbox,
  Diagnostics,
  Field,
  formatNumber,
  formatPercent,
  IconButton,
  Loading,
  plural,
  Select,
} from "../../../ui";
import { Chips } from "../Chips";
import { useOffers } from "../queries";
import type { NodeChoice } from "../types";
import { blankPattern, childOf, choiceOf, localName, type PatternNode } from "./pattern";

interface Props {
  /** Their names, joined by commas. */
  graphs: string;
  /** The choices that lead to `node`. */
  before: NodeChoice[];
  node: PatternNode;
  /** All the pattern's variables. */
  taken: string[];
  onChange: (node: PatternNode) => void;
}

function Link({ onRemove, ...props }: Props & { onRemove: () => void }) {
  const { node, onChange } = props;
  const [opened, setOpened] = useState(false);
  if (!node.via) return null;
  const leadsOn = node.via.literals < node.via.triples;
  const followed = opened || node.type !== null || node.children.length > 0;
  return (
    <li aria-label={node.variable}>
      <div className="row wrap">
        <span className="grow truncate" title={node.via.iri}>
          {node.via.label} <span className="muted">as</span> <code className="rules-variable">{node.variable}</code>
        </span>
        <Checkbox
          className="small muted"
          label="May be missing"
          checked={node.optional}
          onValue={(optional) => onChange({ ...node, optional })}
        />
        {leadsOn && (
          <Checkbox
            className="small muted"
            label="Any number of steps"
            checked={node.repeated}
            onValue={(repeated) => onChange({ ...node, repeated })}
          />
        )}
        {leadsOn && !followed && (
          <Button size="small" icon={CornerDownRight} onClick={() => setOpened(true)}>
            Follow
          </Button>
        )}
        <IconButton icon={X} size="small" label={`Remove ${node.variable}`} onClick={onRemove} />
      </div>
      {followed && (
        <div className="rules-followed">
          <PatternEditor {...props} />
        </div>
      )}
    </li>
  );
}

/** A node's class and properties. It offers only the properties that occur together with those chosen. */
export function PatternEditor({ graphs, before, node, taken, onChange }: Props) {
  const path = [...before, choiceOf(node)];
  const everything = useOffers(graphs, [...before, { via: node.via?.iri }]);
  const narrowed = useOffers(graphs, path);
  const classes = everything.data?.graph?.classes;
  const graph = narrowed.data?.graph;
  const error = everything.error ?? narrowed.error;
  if (error) return <Diagnostics error={error} />;
  if (!classes || !graph) return <Loading label="Exploring the graph" />;

  function chooseClass(iri: string): void {
    const type = classes?.find((other) => other.iri === iri) ?? null;
    onChange(
      node.via
        ? { ...node, type, children: [] }
        : { ...blankPattern, type, variable: type ? localName(type).toLowerCase() : blankPattern.variable },
    );
  }

  function chooseProperties(iris: string[]): void {
    const kept = node.children.filter(({ via }) => via && iris.includes(via.iri));
    const added = graph?.properties.filter(
      ({ iri }) => iris.includes(iri) && !kept.some(({ via }) => via?.iri === iri),
    );
    onChange({ ...node, children: [...kept, ...(added ?? []).map((via) => childOf(node, via, taken))] });
  }

  return (
    <div className="stack">
      {classes.length > 0 && (
        <Field label={node.via ? `Class of ${node.variable}` : "Class"}>
          <Select
            placeholder="Any"
            options={classes.map(({ iri, label, nodes }) => ({
              value: iri,
              label: `${label} (${formatNumber(nodes)})`,
            }))}
            value={node.type?.iri ?? ""}
            onValue={chooseClass}
          />
        </Field>
      )}
      <Chips
        legend={`Properties of ${node.variable}`}
        hint={`Those that occur together on ${plural(graph.nodes, "node")}, and how many have each.`}
        options={graph.properties.map(({ iri, label, nodes, example }) => ({
          value: iri,
          label,
          note: formatPercent(nodes / Math.max(graph.nodes, 1)),
          title: `${iri}\nFor example: ${example}`,
        }))}
        chosen={node.children.flatMap(({ via }) => (via ? [via.iri] : []))}
        onChange={chooseProperties}
      />
      {node.children.length > 0 && (
        <ul className="plain-list rules-links">
          {node.children.map((child, index) => (
            <Link
              key={child.variable}
              graphs={graphs}
              before={path}
              node={child}
              taken={taken}
              onChange={(changed) => onChange({ ...node, children: node.children.with(index, changed) })}
              onRemove={() => onChange({ ...node, children: node.children.toSpliced(index, 1) })}
            />
          ))}
        </ul>
      )}
    </div>
  );
}
