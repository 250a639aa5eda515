// The builder's form, and the rule that it stands for.
import { literal, literalPattern, quoted, word } from "../spelling";
import type { Column } from "../types";
import { blankCondition, bound, columnNamed, conditionText, Unfinished, type Condition } from "./conditions";

export const kinds = {
  required: { title: "Required", says: "Always has a value" },
  unique: { title: "Unique", says: "No value comes twice" },
  range: { title: "Range", says: "Stays within limits" },
  values: { title: "Allowed values", says: "Is one of a list" },
  format: { title: "Pattern", says: "Has a fixed shape" },
  determines: { title: "Determines", says: "One value fixes another" },
  reference: { title: "Reference", says: "Is found in another table" },
  comparison: { title: "Comparison", says: "One column against another" },
  one: { title: "Conditions on one", says: "If this, then that" },
  pair: { title: "Conditions on pairs", says: "Any two must agree" },
  duplicates: { title: "Near-duplicates", says: "One thing, entered twice" },
  never: { title: "Forbidden", says: "Must not occur at all" },
};

export type Kind = keyof typeof kinds;

export const formats = {
  email: { title: "An e-mail address", pattern: String.raw`[^@\s]+@[^@\s]+\.[^@\s]+` },
  web: { title: "A web address", pattern: String.raw`https?://\S+` },
  digits: { title: "Digits only", pattern: String.raw`\d+` },
  letters: { title: "Letters and spaces only", pattern: String.raw`[\pL\pM ]+` },
  example: { title: "Shaped like an example", pattern: "" },
  regex: { title: "A regular expression", pattern: "" },
};

export const measures = {
  jaro_winkler: "Spelling: names and short text",
  trigram: "Fragments: addresses and titles",
  jaccard: "Words, in any order",
};

export interface Draft {
  kind: Kind | null;
  /** For the kinds that take one. */
  column: string;
  columns: string[];
  /** What is determined, or what near-duplicates have in common. */
  others: string[];
  least: string;
  most: string;
  values: string[];
  format: keyof typeof formats;
  shape: string;
  parent: string;
  /** For each of `columns`, the parent's column. */
  parentColumns: Record<string, string>;
  measure: keyof typeof measures;
  likeness: number;
  when: Condition[];
  then: Condition[];
}

export const blankDraft: Draft = {
  kind: null,
  column: "",
  columns: [],
  others: [],
  least: "",
  most: "",
  values: [],
  format: "example",
  shape: "",
  parent: "",
  parentColumns: {},
  measure: "jaro_winkler",
  likeness: 0.9,
  when: [],
  then: [blankCondition],
};

export interface Table {
  name: string;
  columns: Column[];
}

/** `AB-123` gives `[A-Z]{2}-\d{3}`. Lower-case words may have any length. */
export function patternLike(example: string): string {
  const times = (run: string): string => (run.length > 1 ? `{${String(run.length)}}` : "");
  return example.replace(/(\d+)|([A-Z]+)|(\p{Ll}+)|./gsu, (run, digits?: string, capitals?: string, small?: string) => {
    if (digits) return String.raw`\d` + times(run);
    if (capitals) return "[A-Z]" + times(run);
    return small ? String.raw`\p{Ll}+` : literalPattern(run);
  });
}

function patternOf({ format, shape }: Draft): string {
  if (formats[format].pattern) return formats[format].pattern;
  if (shape === "") throw new Unfinished(format === "example" ? "Type a good value." : "Type the expression.");
  return format === "example" ? patternLike(shape) : shape;
}

function rangeTest({ least, most }: Draft, column: Column): string {
  if (least && most) return `between ${bound(least, column)} and ${bound(most, column)}`;
  if (!least && !most) throw new Unfinished("Give a lower limit, an upper limit or both.");
  return least ? `>= ${bound(least, column)}` : `<= ${bound(most, column)}`;
}

/** Throws `Unfinished`. */
export function ruleBody(draft: Draft, table: Table, parentColumns: Column[]): string {
  const { name, columns } = table;
  const list = (names: string[], request = "Choose at least one column."): string => {
    if (names.length === 0) throw new Unfinished(request);
    return names.map((each) => columnNamed(columns, each, request).quoted).join(", ");
  };
  const all = (conditions: Condition[], ...variables: string[]): string[] =>
    conditions.map((condition) => conditionText(condition, columns, variables));
  const shorthand = (text: string): string =>
    draft.when.length > 0 ? `${text} where ${all(draft.when, name).join(" and ")}` : text;
  const rows = (): string => [`${name}(t)`, ...all(draft.when, "t")].join(", ");
  const onColumn = (test: (column: Column) => string): string => {
    const column = columnNamed(columns, draft.column);
    return `${rows()} -> t.${column.quoted} ${test(column)}`;
  };
  const pairs = `${name}(a), ${name}(b)`;

  switch (draft.kind) {
    case null:
      throw new Unfinished("Choose what must hold.");
    case "required":
    case "unique":
      return shorthand(`${draft.kind} ${name}(${list(draft.columns)})`);
    case "determines":
      return shorthand(
        `${name}(${list(draft.columns)}) determines (${list(draft.others, "Choose what must then be the same.")})`,
      );
    case "reference": {
      const own = list(draft.columns);
      if (!draft.parent) throw new Unfinished("Choose the table to look in.");
      const keys = draft.columns.map(
        (each) => columnNamed(parentColumns, draft.parentColumns[each], `Choose where to look for ${each}.`).quoted,
      );
      return shorthand(`${name}(${own}) references ${draft.parent}(${keys.join(", ")})`);
    }
    case "range":
      return onColumn((column) => rangeTest(draft, column));
    case "values":
      return onColumn(({ type }) => {
        if (draft.values.length === 0) throw new Unfinished("Choose the values to allow.");
        return `in (${draft.values.map((value) => literal(value, type)).join(", ")})`;
      });
    case "format":
      return onColumn(() => `matches ${quoted(patternOf(draft))}`);
    case "comparison":
    case "one":
      return `${rows()} -> ${all(draft.then, "t").join(", ")}`;
    case "never":
      return `never ${rows()}`;
    case "pair":
      return `${[pairs, "a != b", ...all(draft.when, "a", "b")].join(", ")} -> ${all(draft.then, "a", "b").join(", ")}`;
    case "duplicates": {
      const compared = list(draft.columns, "Choose the columns that look alike.");
      const side = (row: string): string => (draft.columns.length > 1 ? `${row}[${compared}]` : `${row}.${compared}`);
      const equal = draft.others.map((each) => `a.${list([each])} = b.${list([each])}`);
      const alike = `${draft.measure}(${side("a")}, ${side("b")}) >= ${String(draft.likeness)}`;
      return `${[pairs, ...equal, alike].join(", ")} -> same(a, b)`;
    }
  }
}

export function suggestedName({ kind, column, columns, others, then }: Draft, table: string): string {
  const first = columns[0] ?? table;
  const demanded = then[0]?.left?.column ?? table;
  const names: Record<Kind, string> = {
    required: `${first}_required`,
    unique: `${first}_unique`,
    range: `${column || table}_range`,
    values: `${column || table}_values`,
    format: `${column || table}_format`,
    determines: `${first}_determines_${others[0] ?? ""}`,
    reference: `${first}_known`,
    comparison: `${demanded}_vs_${then[0]?.right?.column ?? "value"}`,
    one: `${demanded}_check`,
    pair: `${demanded}_pairs`,
    duplicates: `${table}_duplicates`,
    never: `no_${table}`,
  };
  return word(kind ? names[kind] : `${table}_rule`).toLowerCase();
}

/** A graph's columns come and go with its pattern. */
export function limitedTo(draft: Draft, columns: Column[]): Draft {
  const exists = (name: string): boolean => columns.some((column) => column.name === name);
  return { ...draft, columns: draft.columns.filter(exists), others: draft.others.filter(exists) };
}

/** Keeps the columns that were chosen, but not the conditions, whose meaning depends on the kind. */
export function withKind(draft: Draft, kind: Kind, columns: Column[]): Draft {
  const last = columns.at(-1);
  const right = kind === "comparison" && last ? { row: 0, column: last.name } : null;
  return {
    ...draft,
    kind,
    when: kind === "one" || kind === "pair" ? [blankCondition] : [],
    then: [{ ...blankCondition, right }],
  };
}
