import { useId, type ComponentProps, type ReactNode } from "react";

import { cx } from "./format";

export type Tone = "neutral" | "accent" | "success" | "warning" | "danger";

interface PageProps {
  title: ReactNode;
  description?: ReactNode;
  actions?: ReactNode;
  /** Takes the window's whole width and height, for panes that scroll by themselves. */
  fill?: boolean;
  className?: string;
  children?: ReactNode;
}

export function Page({ title, description, actions, fill, className, children }: PageProps) {
  return (
    <div className={cx("page", fill && "page-fill", className)}>
      <header className="page-header">
        <div className="grow">
          <h1>{title}</h1>
          {description && <p className="muted">{description}</p>}
        </div>
        {actions && <div className="row wrap">{actions}</div>}
      </header>
      {children}
    </div>
  );
}

interface CardProps {
  title?: ReactNode;
  description?: ReactNode;
  actions?: ReactNode;
  footer?: ReactNode;
  /** No padding, for a table or a list. */
  flush?: boolean;
  className?: string;
  children?: ReactNode;
}

export function Card({ title, description, actions, footer, flush, className, children }: CardProps) {
  const id = useId();
  return (
    <section className={cx("card", className)} aria-labelledby={title ? id : undefined}>
      {(title || actions) && (
        <header className="card-header">
          <div className="grow">
            {title && <h2 id={id}>{title}</h2>}
            {description && <p className="muted small">{description}</p>}
          </div>
          {actions && <div className="row wrap">{actions}</div>}
        </header>
      )}
      <div className={cx("card-body", flush && "card-flush")}>{children}</div>
      {footer && <footer className="card-footer">{footer}</footer>}
    </section>
  );
}

export function Badge({ tone = "neutral", className, ...rest }: { tone?: Tone } & ComponentProps<"span">) {
  return <span className={cx("badge", `tone-${tone}`, className)} {...rest} />;
}

/** A row of Stat. */
export function Stats({ children }: { children: ReactNode }) {
  return <dl className="stats">{children}</dl>;
}

export function Stat({ label, value, note, tone }: { label: string; value: ReactNode; note?: ReactNode; tone?: Tone }) {
  return (
    <div className="stat">
      <dt>{label}</dt>
      <dd className={cx("stat-value", tone && `tone-${tone}`)}>{value}</dd>
      {note && <dd className="muted small">{note}</dd>}
    </div>
  );
}

/** A cell of the user's data. Null and the empty text look unlike any other text. */
export function Value({ children }: { children: string | number | boolean | null | undefined }) {
  if (children == null || children === "")
    return <span className="no-value">{children === "" ? "empty" : "null"}</span>;
  return <bdi className="value">{String(children)}</bdi>;
}
