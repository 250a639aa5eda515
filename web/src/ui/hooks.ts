import { useEffect, useEffectEvent, useState } from "react";

/** The value once it has stood still for a moment. An object must keep its identity between renders. */
export function useDebounced<T>(value: T, milliseconds = 250): T {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), milliseconds);
    return () => clearTimeout(timer);
  }, [value, milliseconds]);
  return settled;
}

const typingPlaces = "textarea, select, [contenteditable], input:not([type=checkbox], [type=radio])";

/** Binds keys such as "j", "ArrowDown" and "mod+z", except while the user types or a dialog is open. */
export function useHotkeys(actions: Record<string, (event: KeyboardEvent) => void>, enabled = true): void {
  const onKey = useEffectEvent((event: KeyboardEvent) => {
    const target = event.composedPath()[0];
    if (event.defaultPrevented || event.altKey || document.querySelector("dialog[open]")) return;
    if (target instanceof Element) {
      if (target.closest(typingPlaces)) return;
      if ((event.key === "Enter" || event.key === " ") && target.closest("a, button, summary, input")) return;
    }
    const action = actions[(event.ctrlKey || event.metaKey ? "mod+" : "") + event.key];
    if (!action) return;
    event.preventDefault();
    action(event);
  });
  useEffect(() => {
    if (!enabled) return;
    const listener = (event: KeyboardEvent): void => onKey(event);
    addEventListener("keydown", listener);
    return () => removeEventListener("keydown", listener);
  }, [enabled]);
}
