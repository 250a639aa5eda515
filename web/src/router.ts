import { useMemo } from "react";

import { queryString, type Params } from "./api/client";
import { createStore, useStore } from "./store";

/** `#/rules/discover?source=shops` has the area "rules", the path ["discover"] and one parameter. */
export interface Route {
  area: string;
  path: string[];
  params: URLSearchParams;
}

const hash = createStore(location.hash);
const readHash = (): void => hash.update(() => location.hash);
addEventListener("hashchange", readHash);

function parse(text: string): Route {
  const [, path = "", query = ""] = /^#?([^?]*)\??(.*)$/s.exec(text) ?? [];
  const [area = "overview", ...rest] = path.split("/").filter(Boolean);
  return { area, path: rest, params: new URLSearchParams(query) };
}

export function useRoute(): Route {
  const text = useStore(hash);
  return useMemo(() => parse(text), [text]);
}

/** The path holds fixed words only. Names and other data go in the parameters. */
export function href(path: string, params?: Params): string {
  return `#${path}${queryString(params)}`;
}

export function navigate(path: string, params?: Params, { replace = false } = {}): void {
  history[replace ? "replaceState" : "pushState"](null, "", href(path, params));
  readHash();
}

/** Changes some parameters and keeps the rest. Null, undefined and "" remove one. */
export function setParams(changes: Params, { replace = true } = {}): void {
  const { area, path, params } = parse(location.hash);
  const kept = Object.fromEntries([...params.keys()].map((name) => [name, params.getAll(name)]));
  navigate(`/${[area, ...path].join("/")}`, { ...kept, ...changes }, { replace });
}

/** State that lives in the address, so that it survives a reload and can be linked to. */
export function useParam(name: string, fallback = ""): [string, (value: string | null) => void] {
  const value = useRoute().params.get(name) ?? fallback;
  return [value, (next) => setParams({ [name]: next === fallback ? null : next })];
}
