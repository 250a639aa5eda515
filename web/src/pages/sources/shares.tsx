import { formatPercent, Value } from "../../ui";

export function Meter({ share }: { share: number }) {
  return (
    <span className="sources-meter" aria-hidden>
      <span style={{ width: `${100 * share}%` }} />
    </span>
  );
}

/** Names with their shares of `total`. A share of everything goes unsaid. */
export function Shares({ items, total, most }: { items: [string, number][]; total: number; most: number }) {
  return (
    <ul className="plain-list row wrap tight">
      {items.slice(0, most).map(([name, count], place) => (
        <li key={place} className="sources-chip" title={name}>
          <span className="truncate">
            <Value>{name}</Value>
          </span>
          {count !== total && <span className="muted">{formatPercent(count / total)}</span>}
        </li>
      ))}
      {items.length > most && <li className="muted small">and {items.length - most} more</li>}
    </ul>
  );
}
