import { endOfIri } from "../../ui";
import type { Prefixes } from "./types";

export const xsd = "http://www.w3.org/2001/XMLSchema#";

/** `kind` is "iri", "blank", or what follows a literal's closing quote: nothing, `@en` or `^^<…>`. */
export interface Term {
  kind: string;
  text: string;
}

const controls: Record<string, string> = { t: "\t", b: "\b", n: "\n", r: "\r", f: "\f" };

function unescaped(text: string): string {
  return text.replace(/\\(u[\dA-Fa-f]{4}|U[\dA-Fa-f]{8}|.)/g, (_, code: string) =>
    code.length > 1 ? String.fromCodePoint(parseInt(code.slice(1), 16)) : (controls[code] ?? code),
  );
}

export function parseTerm(term: string): Term {
  if (term.startsWith("<")) return { kind: "iri", text: term.slice(1, -1) };
  if (term.startsWith("_:")) return { kind: "blank", text: term.slice(2) };
  const end = term.lastIndexOf('"');
  return { kind: term.slice(end + 1), text: unescaped(term.slice(1, end)) };
}

export function spellTerm({ kind, text }: Term): string {
  if (kind === "iri") return `<${text.trim()}>`;
  // Each of JSON's escapes is one of N-Triples too.
  return kind === "blank" ? `_:${text.trim()}` : JSON.stringify(text) + kind;
}

const longestWhole = 32;

/** By the longest prefix that fits, unless that leaves it long. */
export function shortenIri(iri: string, prefixes: Prefixes): string {
  const [best] = Object.entries({ xsd, ...prefixes })
    .filter(([, start]) => iri.startsWith(start))
    .sort(([, a], [, b]) => b.length - a.length);
  const rest = best && iri.slice(best[1].length);
  if (best && rest!.length <= longestWhole) return `${best[0]}:${rest}`;
  return endOfIri(iri).replace(/^https?:\/\/(www\.)?/, "");
}

/** A literal's language or type, as in `@en` and `xsd:double`. */
export function annotationOf({ kind }: Term, prefixes: Prefixes): string {
  if (kind.startsWith("^^")) return shortenIri(kind.slice(3, -1), prefixes);
  return kind.startsWith("@") ? kind : "";
}

/** Without a literal's annotation. */
export function shortenTerm(spelling: string, prefixes: Prefixes): string {
  const { kind, text } = parseTerm(spelling);
  if (kind === "iri") return shortenIri(text, prefixes);
  return kind === "blank" ? spelling : `"${text}"`;
}
