/** The kinds of rule that discovery looks for. */
export const kindTitles: Record<string, string> = {
  key: "Unique",
  required: "Required",
  type: "Type",
  values: "Allowed values",
  range: "Range",
  format: "Pattern",
  dependency: "Determines",
  conditional: "Determines in part",
  reference: "Reference",
  across: "Across tables",
  order: "Comparison",
  denial: "Pairs of rows",
  matching: "Near-duplicates",
  graph: "Graph",
};
