import { diagnosticsOf } from "../api/client";
import { createStore } from "../store";
import { capitalise } from "./format";

interface ToastOptions {
  tone?: "neutral" | "success" | "warning" | "danger";
  detail?: string | null;
  action?: { label: string; onClick: () => void };
  /** A toast takes the place of an earlier one with the same key. */
  key?: string;
}

export interface Toast extends ToastOptions {
  id: number;
  message: string;
}

export const toasts = createStore<Toast[]>([]);
const mostShown = 3;
let lastId = 0;

export function dismissToast(id: number): void {
  toasts.update((all) => all.filter((other) => other.id !== id));
}

export function toast(message: string, { key = message, ...options }: ToastOptions = {}): void {
  const added = { id: ++lastId, key, message, ...options };
  toasts.update((all) => [...all.filter((other) => other.key !== key), added].slice(-mostShown));
}

toast.success = (message: string, options?: ToastOptions): void => toast(message, { tone: "success", ...options });

toast.error = (error: unknown): void => {
  const { message, hint } = diagnosticsOf(error)[0]!;
  toast(capitalise(message), { tone: "danger", detail: hint && capitalise(hint) });
};
