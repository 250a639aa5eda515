import type { UseQueryResult } from "@tanstack/react-query";

import { api, useApi, type ApiError } from "../../api";
import { useDebounced } from "../../ui";
import type { Vocabulary } from "./editor/extensions";
import type { Edit, NodeChoice, Offers, Outline, Prefix, Preview, StatementKind } from "./types";

export const editRules = (edits: Edit[]): Promise<Outline> => api.post("/rules/edits", { edits });

export function namesOf({ statements }: Outline, ...kinds: StatementKind[]): string[] {
  return statements.filter(({ kind }) => kinds.includes(kind)).map(({ name }) => name);
}

export function prefixesOf({ statements }: Outline): Prefix[] {
  return statements.flatMap(({ name, iri }) => (iri === undefined ? [] : [{ name, iri }]));
}

export function vocabularyOf(outline: Outline): Vocabulary {
  return {
    tables: namesOf(outline, "source", "view"),
    // A source that cannot be read has its diagnostic already.
    columnsOf: (source) =>
      api.post<Offers>("/rules/offers", { source }).then(
        ({ columns }) => columns.map(({ quoted }) => quoted),
        () => [],
      ),
  };
}

export function useOffers(source: string, nodes?: NodeChoice[]): UseQueryResult<Offers, ApiError> {
  return useApi<Offers>(source ? "/rules/offers" : null, undefined, { body: { source, nodes }, keep: Boolean(nodes) });
}

export interface Live<Answer> {
  data?: Answer;
  error: ApiError | null;
  /** False while `data` is still that of an earlier text. */
  current: boolean;
}

/** Asks about a text whenever typing pauses. An empty text asks nothing. */
export function useLive<Answer>(path: string, text: string): Live<Answer> {
  const settled = useDebounced(text);
  const query = useApi<Answer>(settled ? path : null, undefined, { body: { text: settled }, keep: true });
  if (!text) return { error: null, current: true };
  return {
    data: query.data,
    error: query.error,
    current: settled === text && !query.isPlaceholderData && !query.isPending,
  };
}

export const usePreview = (text: string): Live<Preview> => useLive("/rules/preview", text);
