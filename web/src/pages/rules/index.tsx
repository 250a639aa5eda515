import "./rules.css";

import { useApi } from "../../api";
import { navigate, useRoute } from "../../router";
import { Loaded, Page, Tabs } from "../../ui";
import { Builder } from "./builder/Builder";
import { Discover } from "./discover/Discover";
import { FileEditor } from "./editor/FileEditor";
import { useUnsaved } from "./editor/unsaved";
import { RuleList } from "./list/RuleList";
import { NoSources } from "./NoSources";
import { namesOf } from "./queries";
import type { Outline, Proposals } from "./types";

function View({ tab, outline }: { tab: string; outline: Outline }) {
  if (tab === "text") return <FileEditor outline={outline} />;
  if (namesOf(outline, "source", "rule", "map").length === 0) return <NoSources />;
  if (tab === "discover") return <Discover outline={outline} />;
  return tab === "build" ? <Builder outline={outline} /> : <RuleList outline={outline} />;
}

export default function Rules() {
  const [tab = ""] = useRoute().path;
  const rules = useApi<Outline>("/rules");
  const open = useApi<Proposals>("/discover").data?.proposals.filter(({ state }) => state === "open").length;
  const unsaved = useUnsaved();
  const tabs = [
    { value: "", label: "All rules", count: rules.data && namesOf(rules.data, "rule", "map").length },
    { value: "discover", label: "Discover", count: open || undefined },
    { value: "build", label: "Build" },
    { value: "text", label: unsaved ? "Text (unsaved)" : "Text" },
  ];
  // Once it has loaded, a lost connection must not take away a form that is half filled in.
  const view = (outline: Outline) => <View tab={tab} outline={outline} />;
  return (
    <Page title="Rules" description="What must hold in your data." fill={tab === "text"}>
      <Tabs label="Rules" options={tabs} value={tab} onValue={(next) => navigate(`/rules/${next}`)} />
      {rules.data ? view(rules.data) : <Loaded query={rules}>{view}</Loaded>}
    </Page>
  );
}
