import type { Diagnostic } from "../../api/client";

export const kinds = {
  missing: { label: "Missing", meaning: "The sources call for this row, and the warehouse lacks it." },
  mismatched: { label: "Wrong values", meaning: "The row is there, and some of its values differ from the sources." },
  duplicate: { label: "Repeated", meaning: "Several rows have this key, or this row's id." },
  conflict: { label: "Conflicting link", meaning: "Most rows that refer to the same thing give it another id." },
  broken_link: { label: "Broken link", meaning: "The rows that belong together each exist, and are not linked." },
  unexpected: { label: "No source", meaning: "No source row accounts for this row." },
  undecided: { label: "Undecided", meaning: "The search for these rows ran out of its budget." },
  source_conflict: { label: "Sources disagree", meaning: "Two source rows give different values for one cell." },
  blocked: { label: "Blocked", meaning: "It cannot be checked until its cause is mended." },
};

export type Kind = keyof typeof kinds;
export type Cells = Record<string, string | null>;

export interface Place {
  source: string;
  file: string | null;
  row: number;
  line: number | null;
}

export interface Finding {
  id: number;
  finding: Kind;
  target: string;
  map: string | null;
  key: Cells | null;
  expected: Cells | null;
  actual: Cells | null;
  differences: { column: string; expected: string | null; actual: string | null }[];
  source_rows: Place[];
  rows: Place[];
  blocks: number;
  hint: string | null;
}

export interface FindingPage {
  total: number;
  findings: Finding[];
}

export interface Group {
  target: string;
  finding: Kind;
  count: number;
  blocks: number;
}

export interface Reconciliation {
  ok: boolean;
  mapping: string;
  targets: { name: string; expected: number; actual: number; matched: number }[];
  groups: Group[];
  rules: { name: string; description: string; status: string; violations: number | null }[];
  errors: Diagnostic[];
}
