// What stands before the colon of a rule.
import { quoted, statementWords } from "./spelling";

export interface Heading {
  name: string;
  description: string;
  warn: boolean;
  tolerate: string;
}

export const blankHeading: Heading = { name: "", description: "", warn: false, tolerate: "" };

export function nameProblem(name: string, taken: string[]): string | undefined {
  if (!/^[\p{L}_][\p{L}\p{M}\p{N}_]*$/u.test(name)) return "Use letters, digits and _, and begin with a letter.";
  if (statementWords.includes(name.toLowerCase())) return "This word is reserved.";
  return taken.includes(name) ? "Another rule has this name." : undefined;
}

export function tolerateProblem(tolerate: string): string | undefined {
  return /^(\d+|\d+(\.\d+)? ?%)?$/.test(tolerate.trim())
    ? undefined
    : "Give a number of rows, or a share such as 0.5%.";
}

export function ruleText({ name, description, warn, tolerate }: Heading, body: string): string {
  const head = [
    `rule ${name}`,
    description.trim() && quoted(description.trim()),
    warn && "warn",
    tolerate.trim() && `tolerate ${tolerate.replaceAll(" ", "")}`,
  ]
    .filter(Boolean)
    .join(" ");
  return body.includes("\n") || head.length + body.length > 110 ? `${head}:\n    ${body}` : `${head}: ${body}`;
}

const headingPattern =
  /^rule\s+([^\s"':#]+)\s*("(?:[^"\n]|"")*"|'(?:[^'\n]|'')*')?\s*(warn\b)?\s*(?:tolerate\s+([\d.]+\s*%?))?\s*:\s*/i;

/** Null for any other statement, and for a heading with a comment or a mistake in it. */
export function splitRule(text: string): { heading: Heading; body: string } | null {
  const found = headingPattern.exec(text);
  if (!found) return null;
  const [all, name = "", description = '""', warn, tolerate = ""] = found;
  const quote = description.charAt(0);
  return {
    heading: {
      name,
      description: description.slice(1, -1).replaceAll(quote + quote, quote),
      warn: warn !== undefined,
      tolerate: tolerate.trim(),
    },
    body: text.slice(all.length),
  };
}
