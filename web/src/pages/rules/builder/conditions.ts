import { isNumber, isNumeric, literal, literalPattern, quoted } from "../spelling";
import type { Column } from "../types";

/** Thrown while a rule is written if the form still lacks something. The message asks for it. */
export class Unfinished extends Error {}

export const tests = {
  "=": "is",
  "!=": "is not",
  "<": "is less than",
  "<=": "is at most",
  ">": "is more than",
  ">=": "is at least",
  contains: "contains",
  starts: "starts with",
  ends: "ends with",
  similar: "is spelt much like",
  filled: "has a value",
  empty: "is empty",
};

export type Test = keyof typeof tests;

const testsOfTime: Partial<Record<Test, string>> = {
  "<": "is before",
  "<=": "is not after",
  ">": "is after",
  ">=": "is not before",
};

export function testLabel(test: Test, type: string | undefined): string {
  return (["date", "time", "timestamp"].includes(type ?? "") ? testsOfTime[test] : undefined) ?? tests[test];
}

export const takesNothing = (test: Test): boolean => test === "filled" || test === "empty";
export const takesOnlyText = (test: Test): boolean => test === "contains" || test === "starts" || test === "ends";

/** A column of the first row (0) or the second (1). */
export interface Cell {
  row: number;
  column: string;
}

export interface Condition {
  left: Cell | null;
  test: Test;
  /** Null to compare with `value`. */
  right: Cell | null;
  value: string;
}

export const blankCondition: Condition = { left: null, test: "=", right: null, value: "" };

export function columnNamed(columns: Column[], name: string | undefined, request = "Choose a column."): Column {
  const column = columns.find((candidate) => candidate.name === name);
  if (!column) throw new Unfinished(request);
  return column;
}

export function bound(value: string, column: Column): string {
  if (isNumeric(column.type) && !isNumber(value))
    throw new Unfinished(`${column.name} holds numbers, so type one such as 12 or 0.5.`);
  // Text that is mostly numbers is ordered as numbers.
  return column.type === "text" && isNumber(value) ? value.trim() : literal(value, column.type);
}

function partTest(test: Test, value: string): string {
  const around = (any: string, text: string): string =>
    quoted((test === "starts" ? "" : any) + text + (test === "ends" ? "" : any));
  // `like` reads better, but has no escape.
  return /[%_]/.test(value) ? `matches ${around("(?s:.*)", literalPattern(value))}` : `like ${around("%", value)}`;
}

/** `variables` name the rows. */
export function conditionText({ left, test, right, value }: Condition, columns: Column[], variables: string[]): string {
  const request = "Choose a column for each condition.";
  const cellText = (cell: Cell | null): string =>
    `${variables[cell?.row ?? 0] ?? ""}.${columnNamed(columns, cell?.column, request).quoted}`;
  const subject = cellText(left);
  if (takesNothing(test)) return `${subject} is ${test === "filled" ? "not " : ""}null`;

  const column = columnNamed(columns, left?.column);
  const compared = takesOnlyText(test) ? null : right;
  if (!compared && value === "") throw new Unfinished(`Give something to compare ${column.name} with.`);
  if (takesOnlyText(test)) return `${subject} ${partTest(test, value)}`;
  if (test === "similar") return `jaro_winkler(${subject}, ${compared ? cellText(compared) : quoted(value)}) >= 0.9`;
  if (compared) return `${subject} ${test} ${cellText(compared)}`;
  return `${subject} ${test} ${test === "=" || test === "!=" ? literal(value, column.type) : bound(value, column)}`;
}
