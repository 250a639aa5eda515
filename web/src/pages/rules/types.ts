// The schemas of src/server/openapi/rules.json.

export interface Diagnostic {
  code: string;
  message: string;
  hint: string;
  file: string | null;
  line: number | null;
  column: number | null;
  end_line: number | null;
  end_column: number | null;
}

export type StatementKind = "rule" | "source" | "view" | "prefix" | "model" | "target" | "map" | "include";

export interface Statement {
  kind: StatementKind;
  name: string;
  text: string;
  file: string | null;
  line: number;
  english: string;
  reads: string[];
  sources: string[];
  description?: string;
  warn?: boolean;
  tolerate?: string | null;
  iri?: string;
  diagnostics: Diagnostic[];
}

export interface Outline {
  file: string;
  text: string;
  revision: string;
  statements: Statement[];
  diagnostics: Diagnostic[];
}

export interface Edit {
  kind?: StatementKind;
  name?: string;
  text?: string;
  expected?: string;
}

export interface Column {
  name: string;
  quoted: string;
  type: string;
  nulls?: number;
  distinct?: number;
  min?: string | null;
  max?: string | null;
  common?: { value: string; count: number }[];
}

export interface Sample {
  source: string;
  rows: number;
  of: number | null;
}

export interface ExampleRow {
  source: string;
  file: string | null;
  row: number;
  line: number | null;
  values: Record<string, string | null>;
  triples?: { file: string | null; line: number | null }[];
}

export type Example = Record<string, ExampleRow>;

export interface RulePreview {
  name: string;
  english: string;
  status: "pass" | "warn" | "fail" | "error" | "not_run";
  violations: number;
  rows: number;
  table_rows: number;
  matches: number | null;
  examples: Example[];
  match_examples: Example[];
  notes: string[];
}

export interface ViewPreview {
  name: string;
  english: string;
  rows: number;
  columns: Column[];
  first: (string | null)[][];
}

export interface Preview {
  diagnostics: Diagnostic[];
  sampled: Sample[];
  rules: RulePreview[];
  views: ViewPreview[];
}

export interface Term {
  iri: string;
  label: string;
  term: string;
  nodes: number;
}

export interface Property extends Term {
  several: number;
  triples: number;
  literals: number;
  example: string;
}

export interface Prefix {
  name: string;
  iri: string;
}

export interface NodeChoice {
  via?: string;
  class?: string;
  with?: string[];
}

export interface Offers {
  rows: number;
  columns: Column[];
  graph?: { nodes: number; classes: Term[]; properties: Property[]; prefixes: Prefix[] };
}

export type ProposalState = "open" | "accepted" | "rejected";

export interface Proposal {
  id: string;
  state: ProposalState;
  name: string;
  kind: string;
  source: string;
  english: string;
  text: string;
  needs: string[];
  support: number;
  exceptions: number;
  confidence: number;
}

export interface Proposals {
  proposals: Proposal[];
  last_run: { time: string; sources: string[]; timed_out: boolean; known: number; notes: string[] } | null;
}

export interface ProposalDecision {
  id: string;
  action: "accept" | "reject" | "reopen";
  text?: string;
}
