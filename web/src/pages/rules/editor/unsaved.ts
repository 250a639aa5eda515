// The editor's text until it is saved. It outlives a change of screen and a reload of the page.
import { createStore, useStore } from "../../../store";

export interface Unsaved {
  text: string;
  /** The file that it was made from. */
  base: string;
  revision: string;
}

const key = "limno-unsaved-rules";

function stored(): Unsaved | null {
  try {
    return JSON.parse(sessionStorage.getItem(key) ?? "null") as Unsaved | null;
  } catch {
    return null;
  }
}

const unsaved = createStore(stored());

export const useUnsaved = (): Unsaved | null => useStore(unsaved);

export function updateUnsaved(change: (now: Unsaved | null) => Unsaved | null): void {
  const next = change(unsaved.get());
  unsaved.update(() => (next?.text === next?.base ? null : next));
  try {
    sessionStorage.setItem(key, JSON.stringify(unsaved.get()));
  } catch {
    // Storage is full or switched off. The browser still asks before it leaves the page.
  }
}

addEventListener("beforeunload", (event) => {
  if (unsaved.get()) event.preventDefault();
});
