import { ChevronLeft, ChevronRight } from "lucide-react";
import type { ComponentProps } from "react";

import { IconButton } from "./Button";
import { cx, formatNumber } from "./format";

/** Takes a plain thead and tbody. Cells may have the class "number" or "narrow", and rows `aria-selected`. */
export function Table({ label, className, ...rest }: { label: string } & ComponentProps<"table">) {
  return (
    <div className="table-scroll">
      <table className={cx("table", className)} aria-label={label} {...rest} />
    </div>
  );
}

interface PagerProps {
  offset: number;
  limit: number;
  total: number;
  onOffset: (offset: number) => void;
}

export function Pager({ offset, limit, total, onOffset }: PagerProps) {
  const end = Math.min(offset + limit, total);
  return (
    <nav className="pager" aria-label="Pages">
      <span className="muted" aria-live="polite">
        {formatNumber(Math.min(offset + 1, end))}–{formatNumber(end)} of {formatNumber(total)}
      </span>
      <IconButton
        icon={ChevronLeft}
        label="Previous page"
        size="small"
        disabled={offset <= 0}
        onClick={() => onOffset(Math.max(0, offset - limit))}
      />
      <IconButton
        icon={ChevronRight}
        label="Next page"
        size="small"
        disabled={end >= total}
        onClick={() => onOffset(offset + limit)}
      />
    </nav>
  );
}
