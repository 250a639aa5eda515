import type { UseQueryResult } from "@tanstack/react-query";
import { CircleAlert, CircleCheck, Inbox, Info, LoaderCircle, RotateCw, TriangleAlert } from "lucide-react";
import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";

import { diagnosticsOf, type Diagnostic } from "../api/client";
import { Button } from "./Button";
import { baseName, capitalise } from "./format";
import type { Tone } from "./layout";
import { Prose } from "./Prose";

export const toneIcons: Record<Tone, LucideIcon> = {
  neutral: Info,
  accent: Info,
  success: CircleCheck,
  warning: TriangleAlert,
  danger: CircleAlert,
};

interface MessageProps {
  title?: ReactNode;
  tone?: Tone;
  action?: ReactNode;
  children?: ReactNode;
}

export function Empty({
  icon: Icon = Inbox,
  title,
  tone = "neutral",
  action,
  children,
}: MessageProps & { icon?: LucideIcon }) {
  return (
    <div className="state">
      <span className={`state-icon tone-${tone}`}>
        <Icon />
      </span>
      <h2>{title}</h2>
      {children && <div className="muted">{children}</div>}
      {action && <div className="row wrap state-action">{action}</div>}
    </div>
  );
}

/** Fades in late, so that a quick answer causes no flicker. */
export function Loading({ label = "Loading" }: { label?: string }) {
  return (
    <div className="state state-loading muted" role="status">
      <LoaderCircle className="spin" />
      {label}…
    </div>
  );
}

/** A remark in the flow of the page. */
export function Notice({ tone = "accent", title, action, children }: MessageProps) {
  const Icon = toneIcons[tone];
  return (
    <div className={`notice tone-${tone}`} role={tone === "danger" ? "alert" : "status"}>
      <Icon />
      <div className="grow">
        {title && <strong>{title}</strong>}
        {children && <div>{children}</div>}
      </div>
      {action && <div className="row">{action}</div>}
    </div>
  );
}

function placeOf({ file, line, column }: Diagnostic): string {
  return [file && baseName(file), line && `line ${line}`, line && column && `column ${column}`]
    .filter(Boolean)
    .join(", ");
}

/** Each error with its remedy and place. Give it a list of `errors` or a caught `error`; without either it is blank. */
export function Diagnostics({ errors, error }: { errors?: readonly Diagnostic[]; error?: unknown }) {
  const all = errors ?? (error ? diagnosticsOf(error) : []);
  if (all.length === 0) return null;
  return (
    <div className="stack tight">
      {all.map((one, index) => (
        <Notice key={index} tone="danger" title={<Prose text={capitalise(one.message)} />}>
          {one.hint && (
            <p>
              <Prose text={capitalise(one.hint)} />
            </p>
          )}
          {placeOf(one) && <p className="muted small">{placeOf(one)}</p>}
        </Notice>
      ))}
    </div>
  );
}

export function ErrorState({ error, onRetry }: { error: unknown; onRetry?: () => void }) {
  return (
    <div className="state state-error">
      <Diagnostics error={error} />
      {onRetry && (
        <Button icon={RotateCw} onClick={onRetry}>
          Try again
        </Button>
      )}
    </div>
  );
}

/** A query's loading or error state, or else what `children` makes of its data. */
export function Loaded<T>({
  query,
  label,
  children,
}: {
  query: UseQueryResult<T>;
  label?: string;
  children: (data: T) => ReactNode;
}) {
  if (query.isError) return <ErrorState error={query.error} onRetry={() => void query.refetch()} />;
  return query.isPending ? <Loading label={label} /> : children(query.data);
}
