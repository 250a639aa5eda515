import { X } from "lucide-react";
import { useId, useLayoutEffect, useRef, type ReactNode } from "react";
import { createPortal } from "react-dom";

import { IconButton } from "./Button";
import { cx } from "./format";

interface DialogProps {
  title: ReactNode;
  description?: ReactNode;
  onClose: () => void;
  /** Called for Enter in a field, and for a button of type "submit". */
  onSubmit?: () => void;
  footer?: ReactNode;
  size?: "normal" | "wide" | "full";
  children?: ReactNode;
}

/** A modal dialog, open for as long as it is rendered. The focus starts on `data-autofocus`, or the first field. */
export function Dialog({ title, description, onClose, onSubmit, footer, size = "normal", children }: DialogProps) {
  const id = useId();
  const ref = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const dialog = ref.current!;
    dialog.showModal();
    const first = ["[data-autofocus]", "input, select, textarea", "[type=submit]"].map((selector) =>
      dialog.querySelector<HTMLElement>(selector),
    );
    first.find(Boolean)?.focus();
    return () => dialog.close();
  }, []);

  // React passes events up through portals, so those of a dialog within a dialog are stopped here.
  return createPortal(
    <dialog
      ref={ref}
      className={cx("dialog", `dialog-${size}`)}
      aria-labelledby={id}
      onCancel={(event) => {
        event.stopPropagation();
        // A file input sends this event too.
        if (event.target !== event.currentTarget) return;
        event.preventDefault();
        onClose();
      }}
    >
      <form
        onSubmit={(event) => {
          event.preventDefault();
          event.stopPropagation();
          onSubmit?.();
        }}
      >
        <header>
          <div className="grow">
            <h2 id={id}>{title}</h2>
            {description && <p className="muted">{description}</p>}
          </div>
          <IconButton icon={X} label="Close" size="small" onClick={onClose} />
        </header>
        {children && <div className="dialog-body">{children}</div>}
        {footer && <footer>{footer}</footer>}
      </form>
    </dialog>,
    document.body,
  );
}
