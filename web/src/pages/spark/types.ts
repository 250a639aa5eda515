import type { Diagnostic } from "../../api/client";
import type { RuleState, SourceState } from "../overview/model";
import type { Example } from "../rules/types";

export interface CheckedRule extends RuleState {
  examples: Example[];
  notes: string[];
}

export interface CountedSuspect {
  source: string;
  row: number;
  line: number | null;
  column: string | null;
  value: string | null;
  violations: number;
  rules: string;
}

export interface SparkCheck {
  time: string;
  /** Of the rules that were checked. */
  revision: string;
  /** The folder that it was saved to. */
  output: string | null;
  sources: SourceState[];
  rules: CheckedRule[];
  suspects: CountedSuspect[];
  errors: Diagnostic[];
}
