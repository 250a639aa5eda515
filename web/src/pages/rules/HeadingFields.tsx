import { Field, Input, Select } from "../../ui";
import { nameProblem, tolerateProblem, type Heading } from "./heading";

interface Props {
  heading: Heading;
  /** The names of the other rules. */
  taken: string[];
  /** Stands in for an empty name. */
  suggestion?: string;
  onChange: (heading: Heading) => void;
}

const severities = [
  { value: "fail", label: "Fail" },
  { value: "warn", label: "Only warn" },
];

export function HeadingFields({ heading, taken, suggestion = "", onChange }: Props) {
  const set = (change: Partial<Heading>): void => onChange({ ...heading, ...change });
  return (
    <div className="rules-fields">
      <Field label="Name" error={nameProblem(heading.name || suggestion, taken)}>
        <Input
          value={heading.name}
          placeholder={suggestion}
          onValue={(name) => set({ name: name.replace(/\s/g, "_") })}
        />
      </Field>
      <Field label="Description">
        <Input value={heading.description} placeholder="Optional" onValue={(description) => set({ description })} />
      </Field>
      <Field label="When it is broken">
        <Select
          options={severities}
          value={heading.warn ? "warn" : "fail"}
          onValue={(to) => set({ warn: to === "warn" })}
        />
      </Field>
      <Field label="Exceptions to tolerate" error={tolerateProblem(heading.tolerate)}>
        <Input value={heading.tolerate} placeholder="None; or 5, or 0.5%" onValue={(tolerate) => set({ tolerate })} />
      </Field>
    </div>
  );
}
