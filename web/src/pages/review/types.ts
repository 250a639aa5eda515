/** Terms as in N-Triples. */
export interface Triple {
  subject: string;
  predicate: string;
  object: string;
  graph?: string;
}

export type Prefixes = Record<string, string>;

/** A cell, a triple, or with neither `column` nor `triple` a whole row. */
export interface Place {
  source: string;
  row: number;
  column?: string | null;
  triple?: Triple;
  file?: string | null;
  line?: number | null;
  value: string | null;
}

export interface Suspect extends Place {
  violations: number;
  likely: boolean;
  rules?: string[];
  reason?: string;
  suggestion?: string | null;
  remove?: boolean;
}

export interface Row {
  source: string;
  row: number;
  file: string | null;
  line: number | null;
  cells: { column: string; value: string | null; involved: boolean }[];
  triple?: Triple;
}

export interface Filter {
  rule?: string;
  source?: string;
  column?: string;
  likely?: boolean;
  text?: string;
}

export interface Facet {
  name: string;
  count: number;
}

export interface Ranked {
  commit: number;
  state: "ranking" | "refreshing" | "settled";
  prefixes: Prefixes;
}

export interface SuspectPage extends Ranked {
  total: number;
  likely: number;
  matching: number;
  most_violations: number;
  offset: number;
  suspects: Suspect[];
  rules: Facet[];
  sources: Facet[];
  columns: (Facet & { source: string })[];
  problems: string[];
}

export interface Violation {
  rule: string;
  partners: number;
  rows: Row[];
  columns: string[];
}

/** The first node is the suspect itself. */
export interface Graph {
  nodes: Suspect[];
  edges: { rule: string; nodes: number[] }[];
  truncated: boolean;
}

export interface SuspectDetail extends Ranked {
  suspect: Suspect | null;
  row: Row;
  rules: { name: string; english: string }[];
  total: number;
  truncated: boolean;
  offset: number;
  violations: Violation[];
  graph: Graph;
}

export type Action = "keep" | "edit" | "delete" | "confirm" | "reject";

/** What can be decided about many suspects at once. */
export type Verdict = "accept" | "keep" | "delete";

export interface Decision {
  action: Action;
  source: string;
  row: number;
  column?: string | null;
  value?: string;
  expected?: string;
  other_source?: string;
  other_row?: number;
}

export type StepRequest = ({ decisions: Decision[] } | { filter: Filter; action: Verdict; matching: number }) & {
  note?: string;
};

export interface RecordedDecision extends Pick<Decision, "action" | "source" | "row" | "other_source" | "other_row"> {
  column: string | null;
  file: string | null;
  line: number | null;
  before?: Record<string, string | null>;
  after?: Record<string, string | null>;
}

export interface Step {
  step: number;
  time: string;
  note: string | null;
  undoes: number | null;
  undone_by: number | null;
  count: number;
  decisions: RecordedDecision[];
}

export interface StepTaken {
  commit: number;
  step: Step;
  rules: { name: string; added: number; removed: number }[];
}

export interface History {
  total: number;
  offset: number;
  steps: Step[];
}
