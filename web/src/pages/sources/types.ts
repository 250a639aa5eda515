/** What follows `with`. Each value is as a rules file writes it. */
export type Options = Record<string, string>;

export interface Draft {
  name: string;
  location: string;
  columns: string;
  options: Options;
}

export interface Source extends Draft {
  statement: string;
  used_by: string[];
  locked: string | null;
}

export interface SourceList {
  sources: Source[];
}

export interface Prefix {
  name: string;
  iri: string;
}

export interface Dialect {
  format: string | null;
  encoding: string | null;
  delimiter: string | null;
  quote: string | null;
  escape: string | null;
  skip: number | null;
}

export interface Sample {
  kind: "table" | "graph";
  status: "pass" | "warn" | "fail";
  rows: number;
  bad_rows: number;
  files: number;
  dialect: Dialect;
  notes: { severity: "note" | "warn" | "fail"; text: string }[];
  columns: { name: string; type: string }[];
  first_rows: { line: number | null; cells: (string | null)[]; misfits: number[] }[];
  first_bad_rows: { file: string; line: number; cause: string; text: string }[];
  prefixes: Prefix[];
}

export interface ColumnProfile {
  name: string;
  type: string;
  nulls: number;
  misfits: number;
  distinct: number;
  min: string | null;
  max: string | null;
  median: number | null;
  common: { value: string; count: number }[];
  patterns: { pattern: string; count: number }[];
  histogram: { from: string; below: string; count: number }[];
  common_misfits: { value: string; count: number; line: number | null }[];
}

export interface Multiplicity {
  count: number;
  min: number;
  max: number;
}

interface NamedCount {
  name: string;
  triples: number;
}

export interface PropertyProfile extends NamedCount {
  subjects: Multiplicity;
  objects: Multiplicity;
  untyped: number;
  datatypes: NamedCount[];
  languages: NamedCount[];
  object_classes: NamedCount[];
}

export interface GraphSummary {
  triples: number;
  subjects: number;
  classes: { name: string; instances: number; properties: { name: string; subjects: Multiplicity }[] }[];
  properties: PropertyProfile[];
  property_set_count: number;
  property_sets: { properties: string[]; subjects: number }[];
}

export interface Profile extends Sample {
  profile: { columns: ColumnProfile[]; graph?: GraphSummary };
}
