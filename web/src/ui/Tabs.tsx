import type { LucideIcon } from "lucide-react";
import type { KeyboardEvent } from "react";

import { formatNumber } from "./format";

export interface Choice<Value extends string> {
  value: Value;
  label: string;
  icon?: LucideIcon;
  count?: number;
}

interface ChoicesProps<Value extends string> {
  label: string;
  options: readonly Choice<Value>[];
  value: string;
  onValue: (value: Value) => void;
  iconsOnly?: boolean;
}

function Choices<Value extends string>(props: ChoicesProps<Value> & { tabs: boolean }) {
  const { label, options, value, onValue, iconsOnly, tabs } = props;
  const current = Math.max(
    0,
    options.findIndex((option) => option.value === value),
  );

  function move(event: KeyboardEvent<HTMLElement>): void {
    const wanted = { ArrowLeft: current - 1, ArrowRight: current + 1, Home: 0, End: -1 }[event.key];
    if (wanted === undefined) return;
    event.preventDefault();
    const index = (wanted + options.length) % options.length;
    onValue(options[index]!.value);
    (event.currentTarget.children[index] as HTMLElement).focus();
  }

  return (
    <div
      className={tabs ? "tabs" : "segmented"}
      role={tabs ? "tablist" : "radiogroup"}
      aria-label={label}
      onKeyDown={move}
    >
      {options.map(({ icon: Icon, ...option }, index) => (
        <button
          key={option.value}
          type="button"
          role={tabs ? "tab" : "radio"}
          {...{ [tabs ? "aria-selected" : "aria-checked"]: option.value === value }}
          tabIndex={index === current ? 0 : -1}
          title={iconsOnly ? option.label : undefined}
          onClick={() => onValue(option.value)}
        >
          {Icon && <Icon />}
          <span className={iconsOnly ? "visually-hidden" : undefined}>{option.label}</span>
          {option.count !== undefined && <span className="count">{formatNumber(option.count)}</span>}
        </button>
      ))}
    </div>
  );
}

/** Switches between the views of a page. */
export function Tabs<Value extends string>(props: ChoicesProps<Value>) {
  return <Choices {...props} tabs />;
}

/** Sets one of a few values. */
export function Segmented<Value extends string>(props: ChoicesProps<Value>) {
  return <Choices {...props} tabs={false} />;
}
