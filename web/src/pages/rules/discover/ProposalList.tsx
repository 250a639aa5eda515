import { Check, CheckCheck, Pencil, RotateCcw, X } from "lucide-react";
import { useState } from "react";

import { api, useAction } from "../../../api";
import { href, useParam } from "../../../router";
import {
  Badge,
  Button,
  Diagnostics,
  Empty,
  formatPercent,
  IconButton,
  LinkButton,
  plural,
  SearchInput,
  Segmented,
  Select,
  toast,
} from "../../../ui";
import { EditDialog } from "../EditDialog";
import { prefixesOf } from "../queries";
import { Details, mentions, Row, Rows } from "../Rows";
import type { Outline, Proposal, ProposalDecision, ProposalState } from "../types";
import { kindTitles } from "./kinds";

const states: Record<ProposalState, string> = { open: "To review", accepted: "Accepted", rejected: "Rejected" };
const outcomes = { accept: "Accepted", reject: "Rejected", reopen: "Reopened" };

const send = (decisions: ProposalDecision[]): Promise<unknown> => api.post("/discover/decisions", { decisions });

function Evidence({ proposal: { confidence, exceptions, support } }: { proposal: Proposal }) {
  return (
    <div
      className="rules-evidence small"
      title={`Holds for ${formatPercent(confidence)} of the ${plural(support, "row")} that it covers`}
    >
      <strong>{formatPercent(confidence)}</strong> <span className="muted">of {plural(support, "row")}</span>
      <p className={exceptions > 0 ? "rules-exceptions" : "muted"}>
        {exceptions > 0 ? plural(exceptions, "exception") : "no exceptions"}
      </p>
    </div>
  );
}

export function ProposalList({ outline, proposals }: { outline: Outline; proposals: Proposal[] }) {
  const [state, setState] = useParam("state", "open");
  const [kind, setKind] = useParam("kind");
  const [source, setSource] = useParam("source");
  const [query, setQuery] = useParam("q");
  const [editing, setEditing] = useState<Proposal | null>(null);

  function announce(decisions: ProposalDecision[]): void {
    const action = decisions[0]?.action ?? "accept";
    const undo = {
      label: "Undo",
      onClick: () => deciding.mutate(decisions.map(({ id }) => ({ id, action: "reopen" }))),
    };
    const message = `${outcomes[action]} ${plural(decisions.length, "rule")}`;
    toast.success(message, { key: "proposals", action: action === "reopen" ? undefined : undo });
    setEditing(null);
  }
  const deciding = useAction(send, { onSuccess: (_, decisions) => announce(decisions) });
  const amending = useAction(send, { onSuccess: (_, decisions) => announce(decisions), quiet: true });
  const decide = (action: ProposalDecision["action"], chosen: Proposal[]): void =>
    deciding.mutate(chosen.map(({ id }) => ({ id, action })));

  const matching = proposals.filter(
    (one) =>
      (!kind || one.kind === kind) &&
      (!source || one.source === source) &&
      mentions(query, one.english, one.text, one.source),
  );
  const shown = matching.filter((one) => one.state === state);
  const stateOptions = Object.entries(states).map(([value, label]) => ({
    value,
    label,
    count: matching.filter((one) => one.state === value).length,
  }));
  const kindOptions = [...new Set(proposals.map((one) => one.kind))].map((value) => ({
    value,
    label: kindTitles[value] ?? value,
  }));
  const sources = [...new Set(proposals.map((one) => one.source))].filter(Boolean);

  const tools = (
    <>
      <Segmented label="State" options={stateOptions} value={state} onValue={setState} />
      <SearchInput label="Search proposals" value={query} onValue={setQuery} />
      {(sources.length > 1 || source) && (
        <Select aria-label="Source" placeholder="All sources" options={sources} value={source} onValue={setSource} />
      )}
      <Select aria-label="Kind" placeholder="All kinds" options={kindOptions} value={kind} onValue={setKind} />
      <span className="grow" />
      {state === "open" && shown.length > 0 && (
        <Button variant="primary" icon={CheckCheck} busy={deciding.isPending} onClick={() => decide("accept", shown)}>
          Accept all
        </Button>
      )}
    </>
  );
  const bulk = (selected: Proposal[]) =>
    state === "open" ? (
      <>
        <Button icon={X} onClick={() => decide("reject", selected)}>
          Reject selected
        </Button>
        <Button variant="primary" icon={Check} busy={deciding.isPending} onClick={() => decide("accept", selected)}>
          Accept selected
        </Button>
      </>
    ) : (
      <Button icon={RotateCcw} onClick={() => decide("reopen", selected)}>
        Reopen selected
      </Button>
    );
  const actionsOn = (one: Proposal) =>
    one.state === "open" ? (
      <>
        <Button size="small" icon={Check} onClick={() => decide("accept", [one])}>
          Accept
        </Button>
        <IconButton
          size="small"
          icon={Pencil}
          label="Edit"
          onClick={() => {
            amending.reset();
            setEditing(one);
          }}
        />
        <IconButton size="small" icon={X} label="Reject" onClick={() => decide("reject", [one])} />
      </>
    ) : (
      <Button size="small" icon={RotateCcw} onClick={() => decide("reopen", [one])}>
        Reopen
      </Button>
    );
  const empty =
    state === "open" && !kind && !source && !query ? (
      <Empty
        icon={CheckCheck}
        tone="success"
        title="All proposals are reviewed"
        action={
          <LinkButton variant="primary" href={href("/overview")}>
            Run them…
          </LinkButton>
        }
      >
        Run the rules to see what breaks them.
      </Empty>
    ) : (
      <Empty title="No such proposals" />
    );

  return (
    <>
      <Rows label="Proposals" items={shown} keyOf={({ id }) => id} tools={tools} bulk={bulk} empty={empty}>
        {(one, selection) => (
          <Row
            key={one.id}
            {...selection}
            name={one.name}
            sentence={one.english}
            facts={
              <>
                {one.source && <span>on {one.source}</span>}
                <Badge>{kindTitles[one.kind] ?? one.kind}</Badge>
              </>
            }
            figure={<Evidence proposal={one} />}
            actions={actionsOn(one)}
          >
            <Details text={[...one.needs, one.text].join("\n")} prefixes={prefixesOf(outline)} />
          </Row>
        )}
      </Rows>
      {editing && (
        <EditDialog
          outline={outline}
          name={editing.name}
          text={editing.text}
          needs={editing.needs}
          notice={<Diagnostics error={amending.error} />}
          saveLabel="Accept as edited"
          busy={amending.isPending}
          onSave={(text) => amending.mutate([{ id: editing.id, action: "accept", text }])}
          onClose={() => setEditing(null)}
        />
      )}
    </>
  );
}
