import type { UseQueryResult } from "@tanstack/react-query";
import { CircleAlert, CircleCheck, Info, LoaderCircle, TriangleAlert } from "lucide-react";

import { diagnosticsOf, useApi } from "../../api";
import { useParam } from "../../router";
import {
  Badge,
  baseName,
  capitalise,
  cx,
  Diagnostics,
  Empty,
  Loaded,
  Loading,
  plural,
  Prose,
  Table,
  Tabs,
} from "../../ui";
import { GraphProfile } from "./GraphProfile";
import { SampleTable } from "./SampleTable";
import { TableProfile } from "./TableProfile";
import type { Draft, Options, Profile, Sample } from "./types";

const severities = {
  note: { tone: "tone-neutral", Icon: Info, label: "Note" },
  warn: { tone: "tone-warning", Icon: TriangleAlert, label: "Warning" },
  fail: { tone: "tone-danger", Icon: CircleAlert, label: "Flaw" },
};

const statuses = {
  pass: { tone: "success", Icon: CircleCheck, label: "Readable" },
  warn: { tone: "warning", Icon: TriangleAlert, label: "Has warnings" },
  fail: { tone: "danger", Icon: CircleAlert, label: "Has flaws" },
} as const;

function Summary({ sample: { kind, status, rows, columns, files } }: { sample: Sample }) {
  const { tone, Icon, label } = statuses[status];
  const sizes = kind === "graph" ? [plural(rows, "triple")] : [plural(rows, "row"), plural(columns.length, "column")];
  return (
    <>
      <span className="muted truncate">{[...sizes, ...(files > 1 ? [plural(files, "file")] : [])].join(" · ")}</span>
      <Badge tone={tone}>
        <Icon />
        {label}
      </Badge>
    </>
  );
}

function Notes({ notes }: { notes: Sample["notes"] }) {
  if (notes.length === 0) return null;
  return (
    <ul className="plain-list sources-notes" aria-label="Notes" tabIndex={0}>
      {notes.map(({ severity, text }, place) => {
        const { tone, Icon, label } = severities[severity];
        return (
          <li key={place} className={tone}>
            <Icon role="img" aria-label={label} />
            <span>
              <Prose text={text} />
            </span>
          </li>
        );
      })}
    </ul>
  );
}

function BrokenRows({ sample: { first_bad_rows, files } }: { sample: Sample }) {
  if (first_bad_rows.length === 0) return <Empty icon={CircleCheck} tone="success" title="Every row could be read" />;
  return (
    <Table label="Broken rows">
      <thead>
        <tr>
          <th>Line</th>
          <th>Why it is left out</th>
          <th>In the file</th>
        </tr>
      </thead>
      <tbody>
        {first_bad_rows.map(({ file, line, cause, text }, place) => (
          <tr key={place}>
            <td className="narrow muted">{files > 1 ? `${baseName(file)}:${line}` : line}</td>
            <td>{capitalise(cause)}</td>
            <td>
              <code className="value">{text}</code>
            </td>
          </tr>
        ))}
      </tbody>
    </Table>
  );
}

function ProfileTab({ draft }: { draft: Draft }) {
  const query = useApi<Profile>("/sources/profile", undefined, { body: draft, keep: true, live: false });
  return (
    <Loaded query={query} label="Counting every value">
      {({ rows, prefixes, profile: { columns, graph } }) =>
        graph ? <GraphProfile graph={graph} prefixes={prefixes} /> : <TableProfile columns={columns} rows={rows} />
      }
    </Loaded>
  );
}

interface PreviewProps {
  /** What `sample` was asked for. */
  draft: Draft;
  sample: UseQueryResult<Sample>;
  /** The form has changes that are not yet asked for. */
  waiting: boolean;
  options: Options;
  onOptions?: (options: Options) => void;
}

export function Preview({ draft, sample, waiting, options, onOptions }: PreviewProps) {
  const [tab, setTab] = useParam("tab", "sample");
  const data = sample.isError ? undefined : sample.data;
  const behind = waiting || sample.isPlaceholderData;
  const tabs = [
    { value: "sample", label: "Sample" },
    { value: "profile", label: "Profile" },
    ...(data?.bad_rows || tab === "broken" ? [{ value: "broken", label: "Broken rows", count: data?.bad_rows }] : []),
  ];
  return (
    <section className="card sources-preview" aria-label="What is read" aria-busy={behind || sample.isPending}>
      <header>
        <Tabs label="Views of the source" options={tabs} value={tab} onValue={setTab} />
        <div className="row" role="status">
          {behind && <LoaderCircle className="spin muted" />}
          {data && <Summary sample={data} />}
        </div>
      </header>
      <div className={cx("sources-view", behind && "sources-behind")}>
        {sample.isError && (
          <div className="sources-padded">
            <Diagnostics
              errors={diagnosticsOf(sample.error).map(({ code, message, hint }) => ({ code, message, hint }))}
            />
          </div>
        )}
        {sample.isPending && <Loading label="Reading" />}
        {data && tab === "sample" && <SampleTable sample={data} options={options} onOptions={onOptions} />}
        {data && tab === "profile" && <ProfileTab draft={draft} />}
        {data && tab === "broken" && <BrokenRows sample={data} />}
      </div>
      {data && <Notes notes={data.notes} />}
    </section>
  );
}
