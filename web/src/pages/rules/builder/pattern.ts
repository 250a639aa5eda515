// A pattern in a graph, as a tree of nodes, and the SPARQL view that it stands for.
import { namesOf, prefixesOf } from "../queries";
import { unused, word } from "../spelling";
import type { NodeChoice, Outline, Prefix, Property, Term } from "../types";

export interface PatternNode {
  variable: string;
  /** The property that leads here; null at the root. */
  via: Property | null;
  type: Term | null;
  /** The match stands without it, with an empty value. */
  optional: boolean;
  /** `via` is followed once or more. */
  repeated: boolean;
  children: PatternNode[];
}

export const blankPattern: PatternNode = {
  variable: "thing",
  via: null,
  type: null,
  optional: false,
  repeated: false,
  children: [],
};

export function variablesOf(node: PatternNode): string[] {
  return [node.variable, ...node.children.flatMap(variablesOf)];
}

export function localName(term: Term): string {
  return word(term.iri.split(/[/#:]/).findLast(Boolean) ?? "");
}

export function childOf(parent: PatternNode, via: Property, taken: string[]): PatternNode {
  const name = parent.via ? `${parent.variable}_${localName(via)}` : localName(via);
  return { ...blankPattern, via, variable: unused(name, taken) };
}

export function choiceOf({ via, type, children }: PatternNode): NodeChoice {
  const needed = children.flatMap((child) => (child.via && !child.optional ? [child.via.iri] : []));
  return { via: via?.iri, class: type?.iri, with: [...new Set(needed)] };
}

export function isEmpty({ type, children }: PatternNode): boolean {
  return !type && children.every((child) => child.optional);
}

/** The view, after any prefixes that it needs. `declared` are those of the rules file, and `offered` the data's. */
function viewText(name: string, graphs: string[], root: PatternNode, declared: Prefix[], offered: Prefix[]): string {
  const free = offered.filter(
    (prefix, at) =>
      /^[A-Za-z]\w*$/.test(prefix.name) &&
      /^[^\s<>"{}|^`\\]+$/.test(prefix.iri) &&
      ![...declared, ...offered.slice(0, at)].some((other) => other.name === prefix.name),
  );
  const added = new Set<string>();
  const spell = ({ iri, term }: Term): string => {
    const fits = (prefix: Prefix): boolean =>
      iri.startsWith(prefix.iri) && /^[A-Za-z_][\w-]*$/.test(iri.slice(prefix.iri.length));
    const prefix = [...declared, ...free].find(fits);
    if (!prefix) return term;
    if (free.includes(prefix)) added.add(`prefix ${prefix.name}: <${prefix.iri}>`);
    return `${prefix.name}:${iri.slice(prefix.iri.length)}`;
  };
  const indented = (lines: string[]): string[] => lines.map((line) => `    ${line}`);
  const linesOf = (node: PatternNode): string[] => {
    const link = (child: PatternNode): string[] => {
      const path = child.via ? spell(child.via) + (child.repeated ? "+" : "") : "";
      const lines = [`?${node.variable} ${path} ?${child.variable} .`, ...linesOf(child)];
      return child.optional ? ["OPTIONAL {", ...indented(lines), "}"] : lines;
    };
    const neededFirst = node.children.toSorted((a, b) => Number(a.optional) - Number(b.optional));
    return [...(node.type ? [`?${node.variable} a ${spell(node.type)} .`] : []), ...neededFirst.flatMap(link)];
  };
  const selected = variablesOf(root).map((variable) => `?${variable}`);
  const query = [`SELECT ${selected.join(" ")} WHERE {`, ...indented(linesOf(root)), "}"];
  return [...added, `view ${name} = sparql ${graphs.join(", ")} {`, ...indented(query), "}"].join("\n");
}

/** A rule that requires a value must see the matches that lack it. */
export function withOptional(node: PatternNode, variables: string[]): PatternNode {
  return {
    ...node,
    optional: node.optional || (node.via !== null && variables.includes(node.variable)),
    children: node.children.map((child) => withOptional(child, variables)),
  };
}

/** Takes the name of the file's view of this very pattern, if it has one, so that rules share it. */
export function viewOf(
  root: PatternNode,
  graphs: string[],
  outline: Outline,
  offered: Prefix[],
): { name: string; text: string } {
  const textAs = (name: string): string => viewText(name, graphs, root, prefixesOf(outline), offered);
  const shared = outline.statements.find(({ kind, name, text }) => kind === "view" && text === textAs(name));
  const wanted = word([root.variable, root.children[0]?.variable ?? "nodes"].join("_"));
  const name = shared?.name ?? unused(wanted, namesOf(outline, "source", "view", "model", "target"));
  return { name, text: textAs(name) };
}
