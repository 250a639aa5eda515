import { baseName } from "../../ui";
import { shortenTerm } from "./terms";
import type { Decision, Place, Prefixes, Suspect, Verdict } from "./types";

type Position = Pick<Place, "source" | "row" | "column" | "file" | "line">;

export const keyOf = ({ source, row, column }: Position): string => JSON.stringify([source, row, column ?? null]);

export const rowKeyOf = ({ source, row }: Position): string => keyOf({ source, row });

export const hasValue = (place: Place): boolean => place.column != null || place.triple !== undefined;

export const hasSuggestion = (suspect: Suspect): boolean => suspect.suggestion != null || suspect.remove === true;

export function locationOf({ source, row, file, line }: Position): string {
  return file && line ? `${baseName(file)}:${line}` : `${source} row ${row}`;
}

/** What the value is a value of. */
export function nameOf({ column, triple }: Place, prefixes: Prefixes): string {
  if (triple) return `${shortenTerm(triple.subject, prefixes)} ${shortenTerm(triple.predicate, prefixes)}`;
  return column ?? "Whole row";
}

export function textOf(place: Place, prefixes: Prefixes): string {
  if (place.triple) return shortenTerm(place.triple.object, prefixes);
  return hasValue(place) ? (place.value ?? "null") : locationOf(place);
}

/** From 0, for no violation, to 4. Counts are skewed, so the scale is logarithmic. */
export function heatOf(violations: number, most: number): number {
  return violations === 0 ? 0 : 1 + Math.round((3 * Math.log(violations)) / Math.log(Math.max(most, violations, 4)));
}

/** It names the value that the person saw, so the server refuses it if someone else has changed that since. */
export function decisionOn(place: Place, action: Decision["action"], value?: string): Decision {
  const { source, row, column } = place;
  return { action, source, row, column, value, expected: hasValue(place) ? (place.value ?? "") : undefined };
}

export function decisionsFor(verdict: Verdict, suspects: Suspect[]): Decision[] {
  if (verdict === "keep") return suspects.map((suspect) => decisionOn(suspect, "keep"));
  if (verdict === "accept") {
    return suspects
      .filter(hasSuggestion)
      .map((one) => (one.remove ? decisionOn(one, "delete") : decisionOn(one, "edit", one.suggestion!)));
  }
  const rows = new Map(suspects.map((suspect) => [rowKeyOf(suspect), suspect]));
  return [...rows.values()].map((suspect) => decisionOn({ ...suspect, column: null }, "delete"));
}
