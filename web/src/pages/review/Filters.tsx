import { useEffect, useRef, useState } from "react";

import { setParams, useRoute } from "../../router";
import { formatNumber, SearchInput, Segmented, Select, useHotkeys, type Option } from "../../ui";
import type { Facet, Filter, SuspectPage } from "./types";

export function useFilter(): { filter: Filter; rank: string } {
  const { params } = useRoute();
  const [rule, source, column, text] = ["rule", "source", "column", "text"].map(
    (name) => params.get(name) || undefined,
  );
  return {
    filter: { rule, source, column, text, likely: params.get("likely") === "true" || undefined },
    rank: params.get("rank") === "count" ? "count" : "likelihood",
  };
}

const narrow = (changes: Record<string, string | null>): void => setParams({ ...changes, offset: null });

export const clearFilter = (): void => narrow({ rule: null, source: null, column: null, text: null, likely: null });

/** The chosen one stays on offer after its last suspect has gone. */
function optionsOf(facets: Facet[], chosen?: string): Option[] {
  const counts = new Map(chosen ? [[chosen, 0]] : []);
  for (const { name, count } of facets) counts.set(name, (counts.get(name) ?? 0) + count);
  return [...counts]
    .sort(([a], [b]) => a.localeCompare(b))
    .map(([name, count]) => ({ value: name, label: `${name} (${formatNumber(count)})` }));
}

function Search({ text }: { text: string }) {
  const [draft, setDraft] = useState<string | null>(null);
  const input = useRef<HTMLInputElement>(null);
  useHotkeys({ "/": () => input.current?.select() });
  useEffect(() => {
    if (draft === null) return;
    const timer = setTimeout(() => {
      narrow({ text: draft });
      setDraft(null);
    }, 200);
    return () => clearTimeout(timer);
  }, [draft]);
  return (
    <SearchInput
      ref={input}
      label="Search values"
      value={draft ?? text}
      onValue={setDraft}
      onKeyDown={({ key, currentTarget }) => ["Enter", "Escape", "ArrowDown"].includes(key) && currentTarget.blur()}
    />
  );
}

const ranks = [
  { value: "likelihood", label: "Likeliest first" },
  { value: "count", label: "Most violations first" },
];

export function Filters({ page }: { page: SuspectPage }) {
  const { filter, rank } = useFilter();
  // The counts are of all suspects, whatever the other filters.
  const isNarrowed = Boolean(filter.rule ?? filter.source ?? filter.column ?? filter.text);
  const columns = page.columns.filter(({ source }) => !filter.source || source === filter.source);
  return (
    <div className="review-filters row wrap" role="search" aria-label="Filters">
      <Segmented
        label="Show"
        value={filter.likely ? "likely" : "all"}
        onValue={(value) => narrow({ likely: value === "likely" ? "true" : null })}
        options={[
          { value: "all", label: "All", count: isNarrowed ? undefined : page.total },
          { value: "likely", label: "Likely", count: isNarrowed ? undefined : page.likely },
        ]}
      />
      <Search text={filter.text ?? ""} />
      <Select
        aria-label="Rule"
        placeholder="All rules"
        options={optionsOf(page.rules, filter.rule)}
        value={filter.rule ?? ""}
        onValue={(rule) => narrow({ rule })}
      />
      {(page.sources.length > 1 || filter.source) && (
        <Select
          aria-label="Source"
          placeholder="All sources"
          options={optionsOf(page.sources, filter.source)}
          value={filter.source ?? ""}
          onValue={(source) => narrow({ source, column: null })}
        />
      )}
      {(columns.length > 0 || filter.column) && (
        <Select
          aria-label="Column"
          placeholder="All columns"
          options={optionsOf(columns, filter.column)}
          value={filter.column ?? ""}
          onValue={(column) => narrow({ column })}
        />
      )}
      <Select
        aria-label="Order"
        className="review-order"
        options={ranks}
        value={rank}
        onValue={(rank) => narrow({ rank })}
      />
    </div>
  );
}
