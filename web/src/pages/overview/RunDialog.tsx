import { Play } from "lucide-react";
import { useState } from "react";

import { Button, Checkbox, Dialog } from "../../ui";
import { ChangeBadge } from "./badges";
import type { PendingChange, RunRequest, Status } from "./model";

interface ChecklistProps {
  label: string;
  hint: string;
  items: { name: string; change?: PendingChange["change"] }[];
  unticked: string[];
  onUnticked: (names: string[]) => void;
}

function Checklist({ label, hint, items, unticked, onUnticked }: ChecklistProps) {
  if (items.length === 0) return null;
  const left = items.filter(({ name }) => unticked.includes(name)).length;
  return (
    <fieldset className="stack tight" aria-label={label}>
      <div className="overview-checklist">
        <Checkbox
          className="overview-checklist-all"
          label={label}
          checked={left === 0}
          indeterminate={left > 0 && left < items.length}
          onValue={(all) => onUnticked(all ? [] : items.map(({ name }) => name))}
        />
        {items.map(({ name, change }) => (
          <Checkbox
            key={name}
            checked={!unticked.includes(name)}
            onValue={(ticked) => onUnticked(ticked ? unticked.filter((other) => other !== name) : [...unticked, name])}
            label={
              <>
                <span className="grow truncate">{name}</span>
                <ChangeBadge change={change} />
              </>
            }
          />
        ))}
      </div>
      <p className="muted small">{hint}</p>
    </fieldset>
  );
}

/** Undefined stands for all, which also takes in the statements that are neither rules nor sources. */
function ticked(items: { name: string }[], unticked: string[]): string[] | undefined {
  const names = items.map(({ name }) => name).filter((name) => !unticked.includes(name));
  return names.length === items.length ? undefined : names;
}

interface RunDialogProps {
  status: Status;
  onRun: (request: RunRequest) => void;
  onClose: () => void;
}

export function RunDialog({ status, onRun, onClose }: RunDialogProps) {
  const [untickedRules, setUntickedRules] = useState<string[]>([]);
  const [untickedSources, setUntickedSources] = useState<string[]>([]);
  const { rules } = status.pending;
  const sources = status.sources.map(({ name }) => ({
    name,
    ...status.pending.sources.find((one) => one.name === name),
  }));
  const request = { rules: ticked(rules, untickedRules), sources: ticked(sources, untickedSources) };
  const chosen = (request.rules ?? rules).length + (request.sources ?? sources).length;

  return (
    <Dialog
      title="Choose what to run"
      description="Rules that have been run before are always kept up to date."
      onClose={onClose}
      onSubmit={() => {
        onClose();
        onRun(request);
      }}
      footer={
        <>
          <Button onClick={onClose}>Cancel</Button>
          <Button type="submit" variant="primary" icon={Play} disabled={chosen === 0}>
            Run
          </Button>
        </>
      }
    >
      <Checklist
        label="New and changed rules"
        hint="A rule that is left out waits for a later run."
        items={rules}
        unticked={untickedRules}
        onUnticked={setUntickedRules}
      />
      <Checklist
        label="Sources to read again"
        hint="A source that is left out keeps its stored rows."
        items={sources}
        unticked={untickedSources}
        onUnticked={setUntickedSources}
      />
    </Dialog>
  );
}
