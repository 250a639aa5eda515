import { useState, type ReactNode } from "react";

import { Checkbox, plural, SearchInput } from "../../ui";

interface Props {
  legend: string;
  hint?: string;
  options: { value: string; label?: string; note?: string; title?: string }[];
  /** In the order of choosing. */
  chosen: string[];
  onChange: (chosen: string[]) => void;
  children?: ReactNode;
}

const mostShown = 30;

/** Chooses any number of options. Where there are many, a search finds the rest. */
export function Chips({ legend, hint, options, chosen, onChange, children }: Props) {
  const [query, setQuery] = useState("");
  const found = options.filter(({ value, label = value }) => label.toLowerCase().includes(query.toLowerCase()));
  const first = found.slice(0, mostShown);
  const shown = options.filter((option) => first.includes(option) || chosen.includes(option.value));
  return (
    <fieldset className="rules-group">
      <legend>{legend}</legend>
      {(options.length > mostShown || query) && (
        <SearchInput label={`Search ${plural(options.length, "choice")}`} value={query} onValue={setQuery} />
      )}
      <div className="rules-chips">
        {shown.map(({ value, label = value, note, title }) => (
          <Checkbox
            key={value}
            className="rules-chip"
            aria-label={label}
            checked={chosen.includes(value)}
            onValue={(on) => onChange(on ? [...chosen, value] : chosen.filter((other) => other !== value))}
            label={
              <>
                <bdi className="truncate" title={title}>
                  {label}
                </bdi>
                {note && <span className="muted small">{note}</span>}
              </>
            }
          />
        ))}
      </div>
      {children}
      {hint && <p className="field-note">{hint}</p>}
    </fieldset>
  );
}
