import { use } from "react";

import { Badge, Checkbox, formatNumber, plural, Table } from "../../ui";
import { reveal } from "./paging";
import { hasValue, heatOf, keyOf, locationOf, nameOf } from "./places";
import type { Ticks } from "./ticks";
import type { Suspect } from "./types";
import { Change, Datum, PrefixContext } from "./values";

export function SuspectValue({ suspect }: { suspect: Suspect }) {
  const isTerm = suspect.triple !== undefined;
  const suggested = suspect.suggestion != null && <Datum value={suspect.suggestion} isTerm={isTerm} />;
  return (
    <Change from={<Datum value={suspect.value} isTerm={isTerm} />} to={suspect.remove ? <i>delete</i> : suggested} />
  );
}

interface SuspectListProps {
  suspects: Suspect[];
  current?: Suspect;
  mostViolations: number;
  ticks: Ticks;
  onOpen: (suspect: Suspect) => void;
}

export function SuspectList({ suspects, current, mostViolations, ticks, onOpen }: SuspectListProps) {
  const prefixes = use(PrefixContext);
  const all = ticks.suspects.length === suspects.length;
  return (
    <Table label="Suspects" role="grid" className="review-list">
      <thead>
        <tr>
          <th>
            <Checkbox
              aria-label="Select all on this page"
              checked={all && suspects.length > 0}
              indeterminate={!all && ticks.suspects.length > 0}
              onValue={(ticked) => ticks.set(ticked ? suspects : [])}
            />
          </th>
          <th>Suspect</th>
          <th className="number">Violations</th>
        </tr>
      </thead>
      <tbody>
        {suspects.map((suspect) => {
          const isCurrent = suspect === current;
          const name = nameOf(suspect, prefixes);
          return (
            <tr
              key={keyOf(suspect)}
              ref={isCurrent ? reveal : undefined}
              aria-selected={isCurrent}
              data-heat={heatOf(suspect.violations, mostViolations)}
              onClick={() => onOpen(suspect)}
            >
              <td onClick={(event) => event.stopPropagation()}>
                <Checkbox
                  aria-label={`Select ${name} at ${locationOf(suspect)}`}
                  tabIndex={isCurrent ? 0 : -1}
                  checked={ticks.has(suspect)}
                  onChange={({ nativeEvent }) => ticks.toggle(suspect, (nativeEvent as MouseEvent).shiftKey)}
                />
              </td>
              <td>
                <div className="review-list-value truncate">
                  {hasValue(suspect) ? <SuspectValue suspect={suspect} /> : name}
                </div>
                <div className="muted small truncate">
                  {hasValue(suspect) ? `${name} · ${locationOf(suspect)}` : locationOf(suspect)}
                </div>
              </td>
              <td>
                <div className="row tight review-list-marks">
                  {suspect.likely && <Badge tone="accent">Likely</Badge>}
                  <span className="review-heat" title={plural(suspect.violations, "violation")}>
                    {formatNumber(suspect.violations)}
                  </span>
                </div>
              </td>
            </tr>
          );
        })}
      </tbody>
    </Table>
  );
}
