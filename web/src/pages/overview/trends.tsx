import { useState, type KeyboardEvent, type PointerEvent } from "react";

import { Card, formatNumber, formatTime, plural, type Tone } from "../../ui";
import { sum, type Update } from "./model";

/** Draws from zero to `top`, stretched over its box. A single value is a level line. */
function Line({ values, top }: { values: number[]; top: number }) {
  const drawn = values.length === 1 ? [...values, ...values] : values;
  const points = drawn.map((value, index) => `${(100 * index) / (drawn.length - 1)},${100 - (100 * value) / top}`);
  return (
    <svg className="overview-line" viewBox="0 0 100 100" preserveAspectRatio="none" aria-hidden>
      <polygon points={`0,100 ${points.join(" ")} 100,100`} />
      <polyline points={points.join(" ")} />
    </svg>
  );
}

function inWords(values: number[]): string {
  const [first = 0, last = 0] = [values[0], values.at(-1)];
  return `From ${formatNumber(first)} to ${plural(last, "violation")} over ${plural(values.length, "update")}`;
}

export function Sparkline({ values, tone }: { values: number[]; tone: Tone }) {
  if (values.length === 0) return null;
  return (
    <div className={`overview-sparkline tone-${tone}`} role="img" aria-label={inWords(values)} title={inWords(values)}>
      <Line values={values} top={Math.max(1, ...values)} />
    </div>
  );
}

/** A round number, with a whole half, that is at least `value`. */
function axisTop(value: number): number {
  const unit = Math.max(2, 2 * 10 ** Math.floor(Math.log10(value / 2)));
  return Math.max(1, Math.ceil(value / unit)) * unit;
}

const compact = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 3 });

/** All violations at each update. The pointer or the arrow keys read off one. */
export function TrendChart({ history }: { history: Update[] }) {
  const [chosen, setChosen] = useState<number>();
  const totals = history.map((update) => sum(Object.values(update.violations)));
  if (totals.length === 0) return null;
  const top = axisTop(Math.max(...totals));
  const last = history.length - 1;
  const index = Math.min(chosen ?? last, last);
  const reading = `${plural(totals[index]!, "violation")} · ${formatTime(history[index]!.time)}`;
  const choose = (wanted: number): void => setChosen(Math.max(0, Math.min(wanted, last)));

  function point(event: PointerEvent): void {
    const box = event.currentTarget.getBoundingClientRect();
    choose(Math.round((last * (event.clientX - box.left)) / box.width));
  }

  function step(event: KeyboardEvent): void {
    const wanted = { ArrowLeft: index - 1, ArrowRight: index + 1, Home: 0, End: last }[event.key];
    if (wanted === undefined) return;
    event.preventDefault();
    choose(wanted);
  }

  return (
    <Card title="Violations over updates" actions={<span className="muted small">{reading}</span>}>
      <div className="overview-chart tone-accent">
        <div className="overview-axis" aria-hidden>
          {[top, top / 2, 0].map((value) => (
            <span key={value}>{compact.format(value)}</span>
          ))}
        </div>
        <div
          className="overview-plot"
          role="slider"
          tabIndex={0}
          aria-label={inWords(totals)}
          aria-valuemin={0}
          aria-valuemax={last}
          aria-valuenow={index}
          aria-valuetext={reading}
          onPointerMove={point}
          onPointerLeave={() => setChosen(undefined)}
          onKeyDown={step}
        >
          <Line values={totals} top={top} />
          <span
            className="overview-dot"
            style={{ left: `${last === 0 ? 100 : (100 * index) / last}%`, bottom: `${(100 * totals[index]!) / top}%` }}
          />
        </div>
        <div className="overview-times" aria-hidden>
          <span>{formatTime(history[0]!.time)}</span>
          <span>{plural(history.length, "update")}</span>
        </div>
      </div>
    </Card>
  );
}
