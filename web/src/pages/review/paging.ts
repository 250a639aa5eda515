import type { UseQueryResult } from "@tanstack/react-query";
import { useEffect, useState } from "react";

import { useApi, type ApiError, type Params } from "../../api";
import { useParam } from "../../router";
import type { Ranked } from "./types";

/** Reads a route again and again while the server is still ranking. */
export function useRanked<T extends Ranked>(path: string | null, params: Params): UseQueryResult<T, ApiError> {
  const query = useApi<T>(path, params, { keep: true });
  const { data, isFetching, isError, dataUpdatedAt, refetch } = query;
  const waiting = data !== undefined && data.state !== "settled" && !isFetching && !isError;
  useEffect(() => {
    if (!waiting) return;
    const timer = setTimeout(() => void refetch(), 300);
    return () => clearTimeout(timer);
  }, [waiting, dataUpdatedAt, refetch]);
  return query;
}

export function useOffset(): [number, (offset: number) => void] {
  const [text, setText] = useParam("offset", "0");
  return [/^\d{1,12}$/.test(text) ? Number(text) : 0, (offset) => setText(String(offset))];
}

export interface Paging {
  offset: number;
  limit: number;
  /** Undefined until the page at `offset` has come. */
  total: number | undefined;
  onOffset: (offset: number) => void;
}

export interface Cursor {
  /** Of the current item, or -1 if there is none. */
  index: number;
  moveTo(key: string): void;
  move(by: 1 | -1): void;
  turnPage(by: 1 | -1): void;
  /** Goes on to the next item that is not one of these. */
  movePast(keys: string[]): void;
  rewind(): void;
}

/** The current item of a paged list. It follows its item when the order changes, and stays put when that leaves. */
export function useCursor(keys: string[], { offset, limit, total, onOffset }: Paging): Cursor {
  const [at, setAt] = useState<{ key?: string; index: number }>({ index: 0 });
  const found = at.key === undefined ? -1 : keys.indexOf(at.key);
  const index = found >= 0 ? found : Math.min(at.index, keys.length - 1);
  const loaded = total !== undefined;
  if (loaded && index >= 0 && (at.key !== keys[index] || at.index !== index)) setAt({ key: keys[index], index });

  // Decisions can empty the last page.
  useEffect(() => {
    if (loaded && offset > 0 && offset >= total) onOffset(Math.max(0, Math.ceil(total / limit) - 1) * limit);
  });

  function turnPage(by: 1 | -1, landing = 0): void {
    if (!loaded || (by < 0 ? offset === 0 : offset + limit >= total)) return;
    onOffset(Math.max(0, offset + by * limit));
    setAt({ index: landing });
  }

  return {
    index,
    turnPage,
    moveTo: (key) => setAt((before) => ({ key, index: before.index })),
    move(by) {
      const key = keys[index + by];
      if (key === undefined) turnPage(by, by < 0 ? limit - 1 : 0);
      else setAt({ key, index: index + by });
    },
    movePast(gone) {
      const stays = (key: string): boolean => !gone.includes(key);
      setAt({ key: keys.slice(index).find(stays), index: keys.slice(0, index).filter(stays).length });
    },
    rewind: () => setAt({ index: 0 }),
  };
}

/** A ref for the current item, which keeps it in sight. */
export function reveal(element: HTMLElement | null): void {
  element?.scrollIntoView({ block: "nearest" });
}

/** A key that is held down must not decide one item after another. */
export function once(action: () => void): (event: KeyboardEvent) => void {
  return (event) => {
    if (!event.repeat) action();
  };
}
