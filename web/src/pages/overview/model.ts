export type Verdict = "pass" | "warn" | "fail" | "error" | "not_run";

export interface RuleState {
  name: string;
  description: string;
  kind: "conflict" | "duplicate" | "mismatch";
  status: Verdict;
  violations: number;
  rows: number;
  error?: string;
}

export interface SourceState {
  name: string;
  status: Verdict;
  rows: number;
  bad_rows: number;
  misfits: number;
  notes: string[];
  error?: string;
}

export interface PendingChange {
  name: string;
  change: "new" | "edited" | "removed" | "data";
}

export interface Update {
  commit: number;
  time: string;
  violations: Record<string, number>;
}

export interface Status {
  rules: RuleState[];
  sources: SourceState[];
  history: Update[];
  pending: { rules: PendingChange[]; sources: PendingChange[]; rules_file: "same" | "edited" | "broken" };
}

export interface RunRequest {
  rules?: string[];
  sources?: string[];
}

export interface RunResult {
  rules: RuleState[];
  committed: boolean;
}

export interface Statement {
  kind: string;
  name: string;
  english: string;
  description?: string;
}

export const sum = (numbers: number[]): number => numbers.reduce((total, number) => total + number, 0);

export const isBroken = (rule: RuleState): boolean => rule.status !== "pass" && rule.status !== "not_run";

/** A rule's violations at each update since it was first run. */
export function trendOf(history: Update[], rule: string): number[] {
  return history.filter((update) => Object.hasOwn(update.violations, rule)).map((update) => update.violations[rule]!);
}

const urgency: Record<Verdict, number> = { error: 0, fail: 1, warn: 2, not_run: 3, pass: 4 };

export const byUrgency = (a: RuleState, b: RuleState): number =>
  urgency[a.status] - urgency[b.status] || b.violations - a.violations;

/** The rules that have been run and those that await their first run, the most urgent first. */
export function allRules(status: Status, statements: Statement[]): RuleState[] {
  const written = new Map(statements.filter(({ kind }) => kind === "rule").map((rule) => [rule.name, rule]));
  const waiting = status.pending.rules
    .filter(({ change }) => change === "new")
    .map(({ name }): RuleState => {
      const description = written.get(name)?.description || (written.get(name)?.english ?? "");
      return { name, description, kind: "conflict", status: "not_run", violations: 0, rows: 0 };
    });
  return [...status.rules, ...waiting].sort(byUrgency);
}
