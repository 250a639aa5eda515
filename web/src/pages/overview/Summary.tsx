import { formatNumber, plural, Stat, Stats } from "../../ui";
import { Delta } from "./badges";
import { isBroken, sum, trendOf, type Status } from "./model";

export function Summary({ status: { rules, sources, history } }: { status: Status }) {
  const broken = rules.filter(isBroken).length;
  const violations = sum(rules.map((rule) => rule.violations));
  const change = violations - sum(rules.map((rule) => trendOf(history, rule.name)[0] ?? rule.violations));
  const trend =
    change === 0 ? (
      "As at the first run"
    ) : (
      <>
        <Delta by={change} /> since the first run
      </>
    );
  return (
    <Stats>
      <Stat
        label="Broken rules"
        value={formatNumber(broken)}
        tone={broken > 0 ? "danger" : "success"}
        note={`of ${plural(rules.length, "rule")} run`}
      />
      <Stat label="Violations" value={formatNumber(violations)} note={trend} />
      <Stat
        label="Rows or triples"
        value={formatNumber(sum(sources.map((source) => source.rows)))}
        note={`in ${plural(sources.length, "source")}`}
      />
    </Stats>
  );
}
