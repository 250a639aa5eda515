import "./sources.css";

import { FileQuestion } from "lucide-react";

import { useApi, useWorkspace } from "../../api";
import { href, useRoute } from "../../router";
import { Empty, LinkButton, Loaded } from "../../ui";
import { AllSources } from "./AllSources";
import { locationOf, nameFor } from "./options";
import { SourceEditor } from "./SourceEditor";
import type { Source, SourceList } from "./types";

function Screen({ sources }: { sources: Source[] }) {
  const { params } = useRoute();
  const rules = useWorkspace().data?.rules;
  const [name, path] = [params.get("source"), params.get("path")];
  if (path) {
    const taken = sources.filter((source) => source.statement).map((source) => source.name);
    const start = { name: name ?? nameFor(path, taken), location: locationOf(path, rules), columns: "", options: {} };
    return <SourceEditor key={path} start={start} />;
  }
  if (!name) return <AllSources sources={sources} />;
  const source = sources.find((one) => one.name === name);
  if (source) return <SourceEditor key={name} start={source} source={source} />;
  return (
    <Empty
      icon={FileQuestion}
      title={`There is no source named ${name}`}
      action={<LinkButton href={href("/sources")}>See all sources</LinkButton>}
    >
      Someone may have removed it.
    </Empty>
  );
}

export default function SourcesPage() {
  return <Loaded query={useApi<SourceList>("/sources")}>{({ sources }) => <Screen sources={sources} />}</Loaded>;
}
