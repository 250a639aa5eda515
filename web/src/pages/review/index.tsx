import "./review.css";

import { CircleCheck, ScanSearch, SearchX } from "lucide-react";

import { useApi } from "../../api";
import { href } from "../../router";
import { Button, Empty, ErrorState, LinkButton, Loaded, Loading, Notice, Page, plural } from "../../ui";
import { clearFilter, Filters, useFilter } from "./Filters";
import { UndoAndKeys, type KeyGroups } from "./Keyboard";
import { useOffset, useRanked } from "./paging";
import type { History, SuspectPage } from "./types";
import { PrefixContext } from "./values";
import { Workbench } from "./Workbench";

const pageSize = 50;

const keys: KeyGroups = {
  Decide: [
    [["A"], "Accept the suggestion"],
    [["C"], "Keep: it is correct"],
    [["E"], "Edit the value"],
    [["D"], "Delete the row or triple"],
    [["U"], "Undo your last step"],
  ],
  Move: [
    [["J", "↓"], "Next suspect"],
    [["K", "↑"], "Previous suspect"],
    [["]"], "Next page"],
    [["["], "Previous page"],
    [["/"], "Search"],
  ],
  "Select several, then decide": [
    [["X"], "Select this one"],
    [["Shift X"], "Select up to this one"],
    [["*"], "Select the page"],
    [["Esc"], "Clear the selection"],
  ],
};

function NoSuspects() {
  const history = useApi<History>("/decisions", { limit: 0 });
  return (
    <Loaded query={history}>
      {({ total }) =>
        total > 0 ? (
          <Empty
            icon={CircleCheck}
            tone="success"
            title="No suspects are left"
            action={
              <LinkButton variant="primary" href={href("/export")}>
                Export the cleaned data
              </LinkButton>
            }
          >
            The history has {plural(total, "step")}.
          </Empty>
        ) : (
          <Empty
            icon={ScanSearch}
            title="Nothing to review"
            action={<LinkButton href={href("/overview")}>Go to the overview</LinkButton>}
          >
            Cells and triples that may be wrong appear here once rules have been run on your sources.
          </Empty>
        )
      }
    </Loaded>
  );
}

function NoMatch() {
  return (
    <Empty
      icon={SearchX}
      title="No suspect matches"
      action={<Button onClick={clearFilter}>Clear the filters</Button>}
    />
  );
}

function Suspects() {
  const { filter, rank } = useFilter();
  const [offset, onOffset] = useOffset();
  const query = useRanked<SuspectPage>("/suspects", { ...filter, rank, offset, limit: pageSize });
  const page = query.data;
  const failure = query.isError && <ErrorState error={query.error} onRetry={() => void query.refetch()} />;
  if (!page || page.state === "ranking") return failure || <Loading label="Ranking the suspects" />;

  const total = query.isPlaceholderData ? undefined : page.matching;
  return (
    <PrefixContext value={page.prefixes}>
      {/* The list stays after an error, and with it any edit that is being typed. */}
      {query.isError && (
        <Notice tone="warning" title="This list may be out of date">
          {query.error.message}
        </Notice>
      )}
      {page.problems.length > 0 && (
        <Notice tone="warning" title="Some rules could not be evaluated, and are left out">
          {page.problems.map((problem) => (
            <p key={problem}>{problem}</p>
          ))}
        </Notice>
      )}
      {page.total > 0 && <Filters page={page} />}
      <Workbench
        page={page}
        paging={{ offset, limit: pageSize, total, onOffset }}
        whenEmpty={page.total === 0 ? <NoSuspects /> : <NoMatch />}
      />
    </PrefixContext>
  );
}

export default function Review() {
  return (
    <Page title="Review" fill className="review-page" actions={<UndoAndKeys groups={keys} />}>
      <Suspects />
    </Page>
  );
}
