import { useState } from "react";

import { keyOf } from "./places";
import type { Suspect } from "./types";

export interface Ticks {
  /** Those of this page. */
  suspects: Suspect[];
  /** Whether the ticks stand for all that the filter selects, on every page. */
  everything: boolean;
  has(suspect: Suspect): boolean;
  /** With `range`, also those between it and the one before. */
  toggle(suspect: Suspect, range?: boolean): void;
  set(suspects: Suspect[]): void;
  tickEverything(): void;
}

// A tick is for the value that was seen, and lapses if someone changes that.
const tickOf = (suspect: Suspect): string => keyOf(suspect) + JSON.stringify(suspect.value);

/** The suspects chosen for a decision in bulk. They are let go when `view` changes. */
export function useTicks(listed: Suspect[], view: string): Ticks {
  const none = { view, ticks: [] as string[], everything: false };
  const [state, setState] = useState(none);
  if (state.view !== view) setState(none);
  const has = (suspect: Suspect): boolean => state.everything || state.ticks.includes(tickOf(suspect));
  const set = (suspects: Suspect[]): void => setState({ ...none, ticks: suspects.map(tickOf) });
  const suspects = listed.filter(has);
  return {
    suspects,
    everything: state.everything,
    has,
    set,
    toggle(suspect, range = false) {
      if (has(suspect)) return set(suspects.filter((other) => other !== suspect));
      const to = listed.indexOf(suspect);
      const from = range ? listed.findIndex((other) => tickOf(other) === state.ticks.at(-1)) : -1;
      const between = from < 0 ? [] : listed.slice(Math.min(from, to), Math.max(from, to));
      set([...suspects, ...between, suspect]);
    },
    tickEverything: () => setState({ ...none, everything: true }),
  };
}
