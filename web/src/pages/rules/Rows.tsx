// What the list of rules and the list of proposals share: rows that open, and a selection of them.
import { ChevronRight } from "lucide-react";
import { useEffect, useRef, useState, type ComponentProps, type KeyboardEvent, type ReactNode } from "react";

import { Checkbox, formatNumber, Pager } from "../../ui";
import { Code } from "./Code";
import { PreviewPane } from "./PreviewPane";
import { usePreview } from "./queries";
import { Sentence } from "./Sentence";
import type { Prefix } from "./types";

interface RowProps {
  name: string;
  sentence: string;
  /** The exact meaning, where the sentence is a description. It shows once the row is open. */
  meaning?: string;
  facts: ReactNode;
  figure?: ReactNode;
  actions: ReactNode;
  /** Without it the row cannot be selected. */
  onSelect?: (selected: boolean) => void;
  selected?: boolean;
  children: ReactNode;
}

export function Row({
  name,
  sentence,
  meaning,
  facts,
  figure,
  actions,
  selected = false,
  onSelect,
  children,
}: RowProps) {
  const [open, setOpen] = useState(false);
  return (
    <li className="rules-row" aria-label={name} data-selected={selected}>
      <div className="rules-row-head">
        <Checkbox aria-label={`Select ${name}`} checked={selected} disabled={!onSelect} onValue={onSelect} />
        <button type="button" className="rules-row-title" aria-expanded={open} onClick={() => setOpen(!open)}>
          <ChevronRight />
          <span className="grow">
            <span className="rules-row-sentence">
              <Sentence text={sentence} />
            </span>
            <span className="row wrap muted small">
              <code>{name}</code>
              {facts}
            </span>
          </span>
        </button>
        {figure}
        <div className="rules-row-actions">{actions}</div>
      </div>
      {open && (
        <div className="rules-row-details stack">
          {meaning && (
            <p className="muted">
              <Sentence text={meaning} />
            </p>
          )}
          {children}
        </div>
      )}
    </li>
  );
}

export function Details({ text, prefixes }: { text: string; prefixes: Prefix[] }) {
  const preview = usePreview(text);
  return (
    <>
      <Code text={text} />
      <PreviewPane preview={preview} prefixes={prefixes} english={false} />
    </>
  );
}

function moveFocus(event: KeyboardEvent<HTMLElement>): void {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const titles = [...event.currentTarget.querySelectorAll<HTMLElement>(".rules-row-title")];
  const at = titles.findIndex((title) => title.parentElement?.contains(event.target as Node));
  if (step === undefined || at < 0) return;
  event.preventDefault();
  titles[at + step]?.focus();
}

/** When the row with the focus leaves the list, the one that takes its place gets the focus. */
function useFocusKeeping(count: number): ComponentProps<"ul"> {
  const list = useRef<HTMLUListElement>(null);
  const last = useRef<{ row: Element; index: number }>(null);
  useEffect(() => {
    if (!last.current || last.current.row.isConnected || document.activeElement !== document.body) return;
    const rows = list.current!.children;
    rows[Math.min(last.current.index, rows.length - 1)]?.querySelector("button")?.focus({ preventScroll: true });
  }, [count]);
  return {
    ref: list,
    onFocus({ currentTarget, target }) {
      const row = target.closest(".rules-row");
      last.current = row && { row, index: [...currentTarget.children].indexOf(row) };
    },
  };
}

interface RowsProps<Item> {
  label: string;
  items: Item[];
  keyOf: (item: Item) => string;
  selectable?: (item: Item) => boolean;
  /** Beside the box that selects all, until something is selected. */
  tools?: ReactNode;
  bulk: (selected: Item[]) => ReactNode;
  empty?: ReactNode;
  children: (item: Item, selection: Pick<RowProps, "selected" | "onSelect">) => ReactNode;
}

const pageSize = 50;

export function Rows<Item>({
  label,
  items,
  keyOf,
  selectable = () => true,
  tools,
  bulk,
  empty,
  children,
}: RowsProps<Item>) {
  const [keys, setKeys] = useState<ReadonlySet<string>>(new Set());
  const [wantedOffset, setOffset] = useState(0);
  const focusKeeping = useFocusKeeping(items.length);
  const offset = wantedOffset < items.length ? wantedOffset : 0;
  const candidates = items.filter(selectable);
  // What a filter hides is never acted on.
  const selected = candidates.filter((item) => keys.has(keyOf(item)));
  const select = (chosen: Item[]): void => setKeys(new Set(chosen.map(keyOf)));
  const selectionOf = (item: Item): Pick<RowProps, "selected" | "onSelect"> => ({
    selected: selected.includes(item),
    onSelect: (on) => select(on ? [...selected, item] : selected.filter((other) => other !== item)),
  });
  return (
    <section className="card" aria-label={label}>
      <header className="card-header rules-toolbar">
        <Checkbox
          aria-label="Select all"
          disabled={candidates.length === 0}
          checked={selected.length > 0 && selected.length === candidates.length}
          indeterminate={selected.length > 0 && selected.length < candidates.length}
          onValue={(on) => select(on ? candidates : [])}
        />
        {selected.length === 0 ? (
          tools
        ) : (
          <>
            <strong className="grow">{formatNumber(selected.length)} selected</strong>
            {bulk(selected)}
          </>
        )}
      </header>
      {items.length === 0 && empty}
      <ul className="plain-list" onKeyDown={moveFocus} {...focusKeeping}>
        {items
          .slice(offset, offset + pageSize)
          .map((item) => children(item, selectable(item) ? selectionOf(item) : {}))}
      </ul>
      {items.length > pageSize && (
        <footer className="card-footer">
          <Pager offset={offset} limit={pageSize} total={items.length} onOffset={setOffset} />
        </footer>
      )}
    </section>
  );
}

export function mentions(query: string, ...texts: string[]): boolean {
  const all = texts.join(" ").toLowerCase();
  return query
    .toLowerCase()
    .split(/\s+/)
    .every((part) => all.includes(part));
}
