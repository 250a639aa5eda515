import { ArrowDown, ArrowUp, Check, CircleAlert, CircleDashed, TriangleAlert, X, type LucideIcon } from "lucide-react";

import { Badge, formatNumber, type Tone } from "../../ui";
import type { PendingChange, Verdict } from "./model";

export const verdicts: Record<Verdict, { label: string; tone: Tone; icon: LucideIcon }> = {
  pass: { label: "Passes", tone: "success", icon: Check },
  warn: { label: "Warns", tone: "warning", icon: TriangleAlert },
  fail: { label: "Fails", tone: "danger", icon: X },
  error: { label: "Error", tone: "danger", icon: CircleAlert },
  not_run: { label: "Not run", tone: "neutral", icon: CircleDashed },
};

export function VerdictBadge({ verdict }: { verdict: Verdict }) {
  const { label, tone, icon: Icon } = verdicts[verdict];
  return (
    <Badge tone={tone}>
      <Icon />
      {label}
    </Badge>
  );
}

const changes = { new: "New", edited: "Edited", removed: "Removed", data: "Files changed" };

export function ChangeBadge({ change }: { change?: PendingChange["change"] }) {
  return change && <Badge tone="accent">{changes[change]}</Badge>;
}

/** A rise or fall in violations. */
export function Delta({ by }: { by: number }) {
  if (by === 0) return null;
  return (
    <span className={`overview-delta tone-${by < 0 ? "success" : "danger"}`}>
      {by < 0 ? <ArrowDown /> : <ArrowUp />}
      <span className="visually-hidden">{by < 0 ? "down " : "up "}</span>
      {formatNumber(Math.abs(by))}
    </span>
  );
}
