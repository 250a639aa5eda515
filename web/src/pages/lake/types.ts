export interface Candidate {
  table: string;
  column: string;
  containment: number;
  coverage: number;
  fan_out: number;
}

export interface Search {
  on: string[];
  candidates: Candidate[];
  suggestions?: { on: string; keys: number; candidates: Candidate[] }[];
  hint: string | null;
  index: { tables: number; columns: number; skipped: { file: string; reason: string }[] };
}

export interface Augmentation {
  augmentation: number;
  target: string;
  metric: "r2" | "auc";
  score: number;
  score_std: number;
  scores: number[];
  base_score: number;
  base_score_std: number;
  base_importance: number;
  candidates: number;
  joins: { table: string; column: string; importance: number; added: string[] }[];
  leaks: { table: string | null; column: string; why: string }[];
  set_aside: { table: string; column: string; why: string }[];
  seconds: { total: number };
}
