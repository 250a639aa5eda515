// How names and values are written in a rule so that they mean only themselves.

export const statementWords = ["include", "source", "view", "rule", "model", "prefix", "target", "map"];

export function quoted(text: string): string {
  return `"${text.replaceAll('"', '""')}"`;
}

export function isNumber(text: string): boolean {
  return /^-?\d+(\.\d+)?(e[+-]?\d+)?$/i.test(text.trim());
}

export function isNumeric(type: string): boolean {
  return ["integer", "decimal", "float"].includes(type);
}

/** A value to compare with a column of `type`. The engine reads quoted text as a date or time where it must. */
export function literal(value: string, type: string): string {
  if (isNumeric(type) && isNumber(value)) return value.trim();
  if (type === "boolean" && /^(true|false)$/i.test(value)) return value.toLowerCase();
  return quoted(value);
}

export function literalPattern(text: string): string {
  return text.replace(/[\\^$.|?*+()[\]{}]/g, "\\$&");
}

/** The nearest word that can name a statement or a SPARQL variable. */
export function word(text: string): string {
  const letters = text
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .replace(/\W+/g, "_")
    .replace(/^_+|_+$/g, "")
    .slice(0, 48);
  if (letters === "") return "value";
  return /^\d/.test(letters) || statementWords.includes(letters.toLowerCase()) ? `_${letters}` : letters;
}

/** Columns match without letter case, so names that differ only by it count as taken. */
export function unused(name: string, taken: string[]): string {
  const used = new Set(taken.map((other) => other.toLowerCase()));
  let candidate = name;
  for (let n = 2; used.has(candidate.toLowerCase()); n++) candidate = `${name}_${String(n)}`;
  return candidate;
}
