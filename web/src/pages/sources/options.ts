import { baseName } from "../../ui";
import type { Draft, Options } from "./types";

const quotedText = /^(?:"(?:[^"]|"")*"|'(?:[^']|'')*')/;

export const quote = (text: string): string => `"${text.replaceAll('"', '""')}"`;

export const quoteColumn = (name: string): string => (/^[A-Za-z_]\w*$/.test(name) ? name : quote(name));

/** The text that a value stands for. Any other value is given back as it is. */
export function unquote(written: string): string {
  if (quotedText.exec(written)?.[0] !== written) return written;
  const mark = written.charAt(0);
  return written.slice(1, -1).replaceAll(mark + mark, mark);
}

/** The items of `(a, "b,c")`, or of one that has no parentheses, as they are written. */
export function itemsOf(written = ""): string[] {
  const inner = written.startsWith("(") ? written.slice(1, -1) : written;
  return (inner.match(/(?:"[^"]*"|'[^']*'|[^,"'])+/g) ?? []).map((item) => item.trim());
}

export const listOf = (items: string[]): string | undefined => (items.length > 0 ? `(${items.join(", ")})` : undefined);

/** An undefined value removes its option. */
export function withOptions(options: Options, changes: Partial<Options>): Options {
  return Object.fromEntries(
    Object.entries({ ...options, ...changes }).filter((entry): entry is [string, string] => entry[1] !== undefined),
  );
}

function declaration(item: string): { column: string; type: string } {
  const column = quotedText.exec(item)?.[0] ?? item.split(":")[0] ?? "";
  const type = /\w+/.exec(item.slice(column.length))?.[0] ?? "";
  return { column: unquote(column.trim()), type: type.toLowerCase() };
}

const declares = (item: string, column: string): boolean =>
  declaration(item).column.toLowerCase() === column.toLowerCase();

/** Empty if the column's type is left to its values. */
export function declaredType(options: Options, column: string): string {
  return declaration(itemsOf(options.types).find((item) => declares(item, column)) ?? "").type;
}

export function withType(options: Options, column: string, type: string): Options {
  const others = itemsOf(options.types).filter((item) => !declares(item, column));
  return withOptions(options, { types: listOf(type ? [...others, `${quoteColumn(column)}: ${type}`] : others) });
}

export const isMapped = (options: Options): boolean => unquote(options.as ?? "").toLowerCase() === "graph";

/** The same data before it is mapped to triples, and with no option that names a column which may be gone. */
export function unmapped(draft: Draft): Draft {
  return { ...draft, options: withOptions(draft.options, { as: undefined, key: undefined, base: undefined }) };
}

/** A location that starts from the folder of the rules file if it can, and in which `${` is no variable. */
export function locationOf(path: string, rules = ""): string {
  const home = rules.slice(0, rules.lastIndexOf("/") + 1);
  return (path.startsWith(home) ? path.slice(home.length) : path).split("${").join("$${");
}

/** A name after the file's, which no other source has. */
export function nameFor(path: string, taken: string[]): string {
  const word = baseName(path)
    .replace(/\..*/s, "")
    .replace(/[^\p{L}\p{N}]+/gu, "_")
    .replace(/^_|_$/g, "")
    .toLowerCase();
  const stem = /^\p{L}/u.test(word) ? word : `data${word && "_"}${word}`;
  let name = stem;
  for (let number = 2; taken.includes(name); ++number) name = `${stem}_${number}`;
  return name;
}
