import { Search as SearchIcon, Sparkles, Waves } from "lucide-react";

import { useApi, useJob } from "../../api";
import { setParams, useParam, useRoute } from "../../router";
import {
  Button,
  Card,
  Checkbox,
  Diagnostics,
  Empty,
  Field,
  JobProgress,
  Page,
  PathInput,
  Select,
  useDebounced,
} from "../../ui";
import { Candidates } from "./Candidates";
import { Gains } from "./Gains";
import type { Augmentation, Search } from "./types";
import "./lake.css";

function useColumns(location: string) {
  const path = location ? "/sources/sample" : null;
  const sample = useApi<{ columns: { name: string }[] }>(path, {}, { body: { name: "base", location }, live: false });
  return { columns: sample.data?.columns.map((column) => column.name) ?? [], error: sample.error };
}

export default function Lake() {
  const [lake, setLake] = useParam("lake");
  const [data] = useParam("data");
  const [on, setOn] = useParam("on");
  const [also, setAlso] = useParam("also");
  const [target, setTarget] = useParam("target");
  const [fuzzy, setFuzzy] = useParam("fuzzy");
  const ignore = useRoute().params.getAll("ignore");
  const { columns, error } = useColumns(useDebounced(data, 400));
  const search = useJob<Search>("lake search");
  const augment = useJob<Augmentation>("lake augment");

  const question = (key: string) => ({ lake, data, on: key && also ? `${key},${also}` : key, fuzzy: Boolean(fuzzy) });
  const find = (key: string): void => {
    setOn(key);
    augment.reset();
    void search.start("/lake/search", question(key));
  };
  const others = columns.filter((column) => column !== on);
  const features = columns.filter((column) => ![on, also, target].includes(column));
  const found = search.result;

  return (
    <Page title="Lake" description="Find the tables that join with yours, and those that improve a prediction.">
      <Card>
        <div className="lake-form">
          <Field label="Folder of tables">
            <PathInput kind="folder" value={lake} onValue={setLake} />
          </Field>
          <Field label="Your table">
            <PathInput
              value={data}
              onValue={(path) => {
                setParams({ data: path, on: null, also: null, target: null, ignore: null });
                search.reset();
                augment.reset();
              }}
            />
          </Field>
          <div className="lake-form">
            <Field label="Join on">
              <Select options={columns} placeholder="Suggest a column" value={on} onValue={setOn} />
            </Field>
            <Field label="Together with">
              <Select options={others} placeholder="No other column" value={also} onValue={setAlso} disabled={!on} />
            </Field>
          </div>
          <div className="row">
            <Checkbox
              className="grow"
              label="Allow small differences in spelling"
              checked={Boolean(fuzzy)}
              onValue={(checked) => setFuzzy(checked ? "yes" : null)}
            />
            <Button
              variant="primary"
              icon={SearchIcon}
              busy={search.running}
              disabled={!lake || !data || augment.running}
              onClick={() => find(on)}
            >
              Search
            </Button>
          </div>
        </div>
      </Card>
      <JobProgress label="Searching" job={search} />
      <Diagnostics error={error ?? search.error} />
      {found && <Candidates search={found} onKey={find} />}
      {!found && !search.running && !search.error && !error && (
        <Empty icon={Waves} title="Choose a lake and a table">
          A lake is any folder of tables. The first search indexes it, and later ones read only what has changed.
        </Empty>
      )}
      {found && found.candidates.length > 0 && (
        <Card title="Improve a prediction" description="Limno joins the tables that help, and scores the gain.">
          <div className="stack">
            <div className="lake-form">
              <Field label="Column to predict">
                <Select options={others} placeholder="Choose a column" value={target} onValue={setTarget} />
              </Field>
              <div>
                <Button
                  variant="primary"
                  icon={Sparkles}
                  busy={augment.running}
                  disabled={!on || !target}
                  onClick={() => {
                    const unused = features.filter((column) => ignore.includes(column));
                    void augment.start("/lake/augment", { ...question(on), target, ignore: unused });
                  }}
                >
                  Augment
                </Button>
              </div>
            </div>
            {target && features.length > 0 && (
              <div className="row wrap lake-features" role="group" aria-label="Learn from">
                <span className="muted">Learn from</span>
                {features.map((column) => (
                  <Checkbox
                    key={column}
                    label={column}
                    checked={!ignore.includes(column)}
                    onValue={(used) =>
                      setParams({ ignore: used ? ignore.filter((it) => it !== column) : [...ignore, column] })
                    }
                  />
                ))}
              </div>
            )}
          </div>
        </Card>
      )}
      <JobProgress label="Augmenting" job={augment} />
      <Diagnostics error={augment.error} />
      {augment.result && <Gains result={augment.result} />}
    </Page>
  );
}
