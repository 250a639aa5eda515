import { Check } from "lucide-react";
import type { ReactNode } from "react";

import { href } from "../../router";
import { Card, LinkButton, plural } from "../../ui";

interface Step {
  title: string;
  text: string;
  /** What has come of it, once it is done. */
  outcome?: string | false;
  action?: ReactNode;
}

/** The way from raw files to cleaned data, shown until a rule has been run. */
export function FirstSteps({ sources, rules, run }: { sources: number; rules: number; run: ReactNode }) {
  const link = (path: string, label: string): ReactNode => (
    <LinkButton variant="primary" href={href(path)}>
      {label}
    </LinkButton>
  );
  const steps: Step[] = [
    {
      title: "Add your data",
      text: "Upload a table or a graph, or point to a file or folder. Your files are never changed.",
      outcome: sources > 0 && plural(sources, "source"),
      action: link("/sources", "Add a source"),
    },
    {
      title: "Say what good data looks like",
      text: "Limno discovers the rules that your data mostly obeys. Accept those that are true, or build your own.",
      outcome: rules > 0 && plural(rules, "rule"),
      action: link("/rules/discover", "Discover rules"),
    },
    { title: "Run the rules", text: "Every violation is found and counted.", action: run },
    {
      title: "Review the suspects",
      text: "The values most likely to be wrong come first. Keep, edit or delete each, with undo.",
    },
    { title: "Export", text: "Download the cleaned data, and the record of your decisions." },
  ];
  const current = rules > 0 ? 2 : sources > 0 ? 1 : 0;

  return (
    <Card title="From raw files to cleaned data" flush>
      <ol className="plain-list overview-steps">
        {steps.map(({ title, text, outcome, action }, index) => (
          <li key={title} aria-current={index === current ? "step" : undefined}>
            <span className={`overview-step-mark tone-${outcome ? "success" : "neutral"}`}>
              {outcome ? <Check aria-label="Done" /> : index + 1}
            </span>
            <div className="grow">
              <h3>{title}</h3>
              <p className="muted">{text}</p>
            </div>
            {index === current ? action : <span className="muted">{outcome}</span>}
          </li>
        ))}
      </ol>
    </Card>
  );
}
