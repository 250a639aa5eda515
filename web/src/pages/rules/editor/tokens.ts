// Enough of the rule language's words and signs to colour it.
import { statementWords } from "../spelling";

export const keywords = (
  "all allow and as between by case cast columns determines distinct else end exists false for from gaps group in " +
  "inclusive is like matches never not null only or per periods references required select sparql then tolerate true " +
  "union unique warn when where with"
).split(" ");

export const functions = (
  "abs avg ceil classifier coalesce count day embedding extract floor geo_km greatest jaccard jaro_winkler least length " +
  "levenshtein lower lpad max median min month now replace round same soundex stddev substr sum tfidf today trigram " +
  "trim upper year"
).split(" ");

const sparqlWords = "a bind filter graph having limit minus optional order values".split(" ");

export type TokenKind = "keyword" | "name" | "function" | "text" | "number" | "comment" | "variable";

/** What carries over from one token to the next. */
export interface LexState {
  quote: string;
  braces: number;
  previous: string;
}

export const startState = (): LexState => ({ quote: "", braces: 0, previous: "" });

function kindOfWord(text: string, state: LexState, following: string): TokenKind | null {
  const lower = text.toLowerCase();
  if (state.previous === "." && state.braces === 0) return null;
  if (state.braces === 0 && statementWords.includes(state.previous)) return "name";
  if (following === "(" && functions.includes(lower)) return "function";
  const reserved = state.braces > 0 ? sparqlWords : statementWords;
  return keywords.includes(lower) || reserved.includes(lower) ? "keyword" : null;
}

function scan(rest: string, state: LexState): [number, TokenKind | null] {
  const size = (pattern: RegExp): number => pattern.exec(rest)?.[0].length ?? 0;
  const first = rest.charAt(0);
  if (state.braces > 0 && /["']/.test(first)) return [size(/^("(\\.|[^"\\])*"?|'(\\.|[^'\\])*'?)/), "text"];
  if (state.quote || /["']/.test(first)) {
    const quote = state.quote || first;
    const end = rest.indexOf(quote, state.quote ? 0 : 1);
    state.quote = end < 0 ? quote : "";
    return [end < 0 ? rest.length : end + 1, "text"];
  }
  if (first === "#") return [size(/^.*/), "comment"];
  if (rest.startsWith("->")) return [2, "keyword"];
  if (state.braces > 0 || state.previous === ":") {
    const iri = size(/^<[^\s<>"]*>/);
    if (iri) return [iri, "text"];
  }
  if (state.braces > 0) {
    const variable = size(/^[?$][\p{L}\p{N}_]+/u);
    const prefixed = size(/^[\w-]*:[\p{L}\p{N}_-]*/u);
    if (variable || prefixed) return variable ? [variable, "variable"] : [prefixed, "function"];
  }
  const number = size(/^\d+(\.\d+)?(e[+-]?\d+)?\b/i);
  if (number) return [number, "number"];
  const letters = size(/^[\p{L}\p{M}\p{N}_]+/u);
  if (letters) return [letters, kindOfWord(rest.slice(0, letters), state, rest.charAt(letters))];
  if (first === "{") state.braces++;
  if (first === "}" && state.braces > 0) state.braces--;
  return [size(/^\s+/) || 1, null];
}

/** The size and kind of the token at the start of `rest`. */
export function nextToken(rest: string, state: LexState): [number, TokenKind | null] {
  const [size, kind] = scan(rest, state);
  const text = rest.slice(0, size).toLowerCase();
  // A column may be called `rule`, and then no name follows.
  if (text.trim()) state.previous = kind === null && size > 1 ? "" : text;
  return [size, kind];
}
