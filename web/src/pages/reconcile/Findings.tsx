import { ChevronRight } from "lucide-react";
import { useState } from "react";

import { useApi } from "../../api";
import { Badge, Card, formatNumber, Loaded, Pager, plural } from "../../ui";
import { FindingDetail, RowName } from "./FindingDetail";
import { kinds, type Finding, type FindingPage, type Group } from "./types";

const limit = 25;

function RootCause({ finding, first }: { finding: Finding; first: boolean }) {
  const [chosen, setOpen] = useState<boolean>();
  const open = chosen ?? first;
  return (
    <li>
      <button type="button" className="reconcile-line" aria-expanded={open} onClick={() => setOpen(!open)}>
        <ChevronRight />
        <Badge tone={finding.finding === "unexpected" ? "warning" : "danger"}>{kinds[finding.finding].label}</Badge>
        <strong>{finding.target}</strong>
        <span className="grow truncate">
          <RowName finding={finding} />
        </span>
        {finding.blocks > 0 && <span className="muted small">blocks {plural(finding.blocks, "row")}</span>}
      </button>
      {open && <FindingDetail finding={finding} />}
    </li>
  );
}

export function Findings({ groups }: { groups: Group[] }) {
  const [{ group, offset }, setView] = useState<{ group?: Group; offset: number }>({ offset: 0 });
  const query = { target: group?.target, finding: group?.finding, offset, limit };
  const page = useApi<FindingPage>("/reconcile/findings", query, { keep: true });
  const choice = (it: Group | undefined, label: string, count: number) => (
    <li key={label}>
      <button
        type="button"
        className="reconcile-line"
        aria-pressed={it === group}
        onClick={() => setView({ group: it, offset: 0 })}
      >
        <span className="grow truncate">{label}</span>
        <span className="muted">{formatNumber(count)}</span>
      </button>
    </li>
  );
  const all = groups.reduce((sum, it) => sum + it.count, 0);
  const total = page.data?.total ?? 0;
  return (
    <div className="reconcile-panes">
      <Card title="Kinds" flush>
        <ul className="plain-list reconcile-list">
          {choice(undefined, "All", all)}
          {groups.map((it) => choice(it, `${it.target}: ${kinds[it.finding].label.toLowerCase()}`, it.count))}
        </ul>
      </Card>
      <Card
        title="Root causes"
        flush
        footer={
          total > limit && <Pager {...query} total={total} onOffset={(next) => setView({ group, offset: next })} />
        }
      >
        <Loaded query={page}>
          {({ findings }) => (
            <ul className="plain-list reconcile-list">
              {findings.map((finding, at) => (
                <RootCause key={finding.id} finding={finding} first={at === 0} />
              ))}
            </ul>
          )}
        </Loaded>
      </Card>
    </div>
  );
}
