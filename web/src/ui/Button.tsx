import { LoaderCircle, type LucideIcon } from "lucide-react";
import type { ComponentProps } from "react";

import { cx } from "./format";

interface Look {
  variant?: "default" | "primary" | "danger" | "ghost";
  size?: "normal" | "small";
  icon?: LucideIcon;
}

export interface ButtonProps extends Look, ComponentProps<"button"> {
  /** Shows a spinner and ignores clicks, but keeps the focus. */
  busy?: boolean;
  /** The key that does the same, shown as a hint. */
  shortcut?: string;
}

export function Button(props: ButtonProps) {
  const { variant = "default", size, icon: Icon, busy, shortcut, className, children, onClick, ...rest } = props;
  return (
    <button
      type="button"
      className={cx("button", `button-${variant}`, size === "small" && "button-small", className)}
      aria-disabled={busy || undefined}
      aria-keyshortcuts={shortcut}
      onClick={busy ? (event) => event.preventDefault() : onClick}
      {...rest}
    >
      {busy ? <LoaderCircle className="spin" /> : Icon && <Icon />}
      {children}
      {shortcut && <kbd aria-hidden>{shortcut}</kbd>}
    </button>
  );
}

export function IconButton({ label, className, ...rest }: ButtonProps & { icon: LucideIcon; label: string }) {
  return <Button variant="ghost" className={cx("button-icon", className)} aria-label={label} title={label} {...rest} />;
}

export function LinkButton(props: Look & ComponentProps<"a">) {
  const { variant = "default", size, icon: Icon, className, children, ...rest } = props;
  return (
    <a className={cx("button", `button-${variant}`, size === "small" && "button-small", className)} {...rest}>
      {Icon && <Icon />}
      {children}
    </a>
  );
}
