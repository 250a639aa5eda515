import { useState } from "react";

import { Button, Dialog, Field, Select } from "../../../ui";
import { Chips } from "../Chips";
import { kindTitles } from "./kinds";

/** An empty list stands for all. */
export interface DiscoverOptions {
  sources: string[];
  kinds: string[];
  min_confidence?: number;
  seconds?: number;
}

const confidences = [0.95, 0.99, 1].map((share) => ({ value: String(share), label: `${share * 100}% of rows` }));
const budgets = [
  { value: "10", label: "10 seconds" },
  { value: "300", label: "5 minutes" },
  { value: "1800", label: "30 minutes" },
];

interface Props {
  sources: string[];
  onStart: (options: DiscoverOptions) => void;
  onClose: () => void;
}

export function OptionsDialog({ sources, onStart, onClose }: Props) {
  const [options, setOptions] = useState<DiscoverOptions>({ sources: [], kinds: [] });
  const set = (change: Partial<DiscoverOptions>): void => setOptions({ ...options, ...change });
  return (
    <Dialog
      title="Discovery options"
      onClose={onClose}
      onSubmit={() => onStart(options)}
      footer={
        <>
          <Button onClick={onClose}>Cancel</Button>
          <Button type="submit" variant="primary">
            Start
          </Button>
        </>
      }
    >
      <Chips
        legend="Sources"
        hint="All, unless you choose some."
        options={sources.map((value) => ({ value }))}
        chosen={options.sources}
        onChange={(chosen) => set({ sources: chosen })}
      />
      <Chips
        legend="Kinds of rule"
        hint="All, unless you choose some."
        options={Object.entries(kindTitles).map(([value, label]) => ({ value, label }))}
        chosen={options.kinds}
        onChange={(kinds) => set({ kinds })}
      />
      <div className="rules-fields">
        <Field label="Must hold for">
          <Select
            placeholder="Most rows"
            options={confidences}
            value={options.min_confidence ?? ""}
            onValue={(share) => set({ min_confidence: Number(share) || undefined })}
          />
        </Field>
        <Field label="Search for at most">
          <Select
            placeholder="1 minute"
            options={budgets}
            value={options.seconds ?? ""}
            onValue={(seconds) => set({ seconds: Number(seconds) || undefined })}
          />
        </Field>
      </div>
    </Dialog>
  );
}
