import { Table2, Waypoints, X } from "lucide-react";
import { useState, type ReactNode } from "react";

import { Checkbox, Field, Input, Segmented, Select, TextArea } from "../../ui";
import { isMapped, itemsOf, listOf, quote, quoteColumn, unquote, withOptions } from "./options";
import type { Options, Sample } from "./types";

/** Each value with its label. */
type Choices = [string, string][];

const tableFormats: Choices = [
  ["csv", "CSV"],
  ["tsv", "TSV"],
  ["xlsx", "Excel workbook"],
  ["parquet", "Parquet"],
  ["arrow", "Arrow"],
  ["json", "JSON"],
  ["jsonl", "JSON Lines"],
  ["xml", "XML"],
];
const graphFormats: Choices = [
  ["turtle", "Turtle"],
  ["ntriples", "N-Triples"],
  ["nquads", "N-Quads"],
  ["trig", "TriG"],
  ["n3", "N3"],
  ["rdfxml", "RDF/XML"],
];
const delimiters: Choices = [
  [",", "Comma"],
  [";", "Semicolon"],
  ["\\t", "Tab"],
  ["|", "Bar"],
  [" ", "Space"],
  [":", "Colon"],
];
const quotes: Choices = [
  ['"', 'Double "'],
  ["'", "Single '"],
  ["", "None"],
];
const encodings: Choices = [
  "UTF-8",
  "UTF-16",
  "Windows-1252",
  "Windows-1250",
  "Windows-1251",
  "ISO-8859-1",
  "ISO-8859-15",
  "Shift_JIS",
  "GB18030",
  "EUC-KR",
].map((name) => [name, name]);

const firstPattern = String.raw`^(?<first>\S+)\s*(?<rest>.*)$`;
const optionsWithoutField = ["entity", "keep", "escape", "query"];

function labelOf(choices: Choices, value: string): string {
  const spelt = value.replace("\t", "\\t").toLowerCase();
  return choices.find(([choice]) => choice.toLowerCase() === spelt)?.[1] ?? value;
}

/** With the present value too, which a rules file may have set to anything. */
function selectOptions(choices: Choices, written: string | undefined, spell = quote) {
  const all = choices.map(([value, label]) => ({ value: spell(value), label }));
  if (written === undefined || all.some(({ value }) => value === written)) return all;
  return [...all, { value: written, label: labelOf(choices, unquote(written)) }];
}

function Chips({
  label,
  written,
  onWritten,
}: {
  label: string;
  written?: string;
  onWritten: (written?: string) => void;
}) {
  const items = itemsOf(written);
  if (items.length === 0) return null;
  return (
    <ul className="plain-list row wrap tight" aria-label={label}>
      {items.map((item, place) => (
        <li key={place} className="sources-chip">
          <span className="truncate">{unquote(item) || item}</span>
          <button
            type="button"
            aria-label={`Remove ${unquote(item)}`}
            onClick={() => onWritten(listOf(items.toSpliced(place, 1)))}
          >
            <X />
          </button>
        </li>
      ))}
    </ul>
  );
}

interface FormProps {
  options: Options;
  /** The latest sample of the data as it is before any mapping to triples. */
  known?: Sample;
  onOptions: (options: Options) => void;
}

export function ReadingForm({ options, known, onOptions }: FormProps) {
  const [marker, setMarker] = useState("");
  const set = (changes: Partial<Options>): void => onOptions(withOptions(options, changes));
  const append = (name: string, item: string): void =>
    set({ [name]: listOf([...new Set([...itemsOf(options[name]), item])]) });

  const extracts = options.extract !== undefined;
  const format = extracts ? "extract" : unquote(options.format ?? "") || known?.dialect.format || "";
  const is = (...formats: string[]): boolean => format === "" || formats.includes(format);
  const isRdf = graphFormats.some(([name]) => name === format);
  const mapped = isMapped(options);
  // An option that is set always shows, or it could not be taken off.
  const when = (applies: boolean, name: string, field: ReactNode): ReactNode => (applies || name in options) && field;

  function choice(name: string, label: string, choices: Choices, detected?: string | null, spell = quote): ReactNode {
    const found = name in options || detected == null ? "Auto" : `Auto: ${labelOf(choices, detected)}`;
    return (
      <Field label={label}>
        <Select
          placeholder={found}
          options={selectOptions(choices, options[name], spell)}
          value={options[name] ?? ""}
          onValue={(value) => set({ [name]: value || undefined })}
        />
      </Field>
    );
  }

  function text(name: string, label: string, placeholder: string, hint?: string): ReactNode {
    return (
      <Field label={label} hint={hint}>
        <Input
          placeholder={placeholder}
          value={unquote(options[name] ?? "")}
          onValue={(value) => set({ [name]: value ? quote(value) : undefined })}
        />
      </Field>
    );
  }

  function toggle(name: string, label: string, written: string, whenSet = true): ReactNode {
    const isSet = unquote(options[name] ?? "").toLowerCase() === unquote(written);
    return (
      <Checkbox
        label={label}
        checked={isSet === whenSet}
        onValue={(on) => set({ [name]: on === whenSet ? written : undefined })}
      />
    );
  }

  function addMarker(): void {
    if (marker) append("nulls", quote(marker));
    setMarker("");
  }

  const formats = [...tableFormats, ...graphFormats];
  const detectedFormat = !extracts && !options.format && format;
  const headers: Choices = [
    ["false", "None"],
    ["1", "1 row"],
    ["2", "2 rows"],
    ["3", "3 rows"],
  ];
  const delimited = is("csv", "tsv");
  const kept = optionsWithoutField.filter((name) => name in options);
  return (
    <>
      <Field label="Format">
        <Select
          placeholder={detectedFormat ? `Auto: ${labelOf(formats, detectedFormat)}` : "Auto"}
          options={[
            ...selectOptions(formats, options.format),
            { value: "extract", label: "Text or log, by a pattern" },
          ]}
          value={extracts ? "extract" : (options.format ?? "")}
          onValue={(value) =>
            set(
              value === "extract"
                ? { format: undefined, extract: quote(firstPattern) }
                : { format: value || undefined, extract: undefined },
            )
          }
        />
      </Field>
      {extracts && (
        <Field
          label="Pattern"
          hint="A regular expression. Each group (?<name>…) becomes a column, and each line that matches a row."
        >
          <TextArea
            className="mono"
            rows={4}
            value={unquote(options.extract ?? "")}
            onValue={(value) => set({ extract: quote(value) })}
          />
        </Field>
      )}
      {when(
        format === "xlsx",
        "sheet",
        text("sheet", "Sheet", "The first with data", "Its name or number. The notes list the others."),
      )}
      {when(
        is("json", "xml"),
        "table",
        text("table", "Records", "Auto", "The list or the element that holds one record each"),
      )}
      <div className="sources-pairs">
        {when(delimited, "delimiter", choice("delimiter", "Delimiter", delimiters, known?.dialect.delimiter))}
        {when(delimited, "quote", choice("quote", "Quotes", quotes, known?.dialect.quote))}
        {when(is("csv", "tsv", "xlsx"), "header", choice("header", "Header", headers, "1", String))}
        {when(
          is("csv", "tsv", "xlsx", "extract"),
          "skip",
          <Field label="Lines to skip">
            <Input
              inputMode="numeric"
              placeholder={known?.dialect.skip == null ? "Auto" : `Auto: ${known.dialect.skip}`}
              value={options.skip ?? ""}
              onValue={(value) => set({ skip: value.replace(/\D/g, "") || undefined })}
            />
          </Field>,
        )}
      </div>
      {when(
        is("csv", "tsv", "extract", "json", "jsonl"),
        "encoding",
        choice("encoding", "Encoding", encodings, known?.dialect.encoding),
      )}
      {when(
        !isRdf,
        "as",
        <div className="field">
          <Segmented
            label="Read as"
            options={[
              { value: "table", label: "As a table", icon: Table2 },
              { value: "graph", label: "As a graph", icon: Waypoints },
            ]}
            value={mapped ? "graph" : "table"}
            onValue={(kind) => set(kind === "graph" ? { as: quote("graph") } : { as: undefined, base: undefined })}
          />
          {mapped && <p className="field-note">Each record becomes a subject, and each of its values a triple.</p>}
        </div>,
      )}
      {when(
        !isRdf,
        "key",
        <Field
          label="Key"
          hint={mapped ? "The fields that name each subject" : "The columns that tell one row from another"}
        >
          <Chips label="Parts of the key" written={options.key} onWritten={(key) => set({ key })} />
          <Select
            placeholder="Add a column…"
            options={known?.columns.map(({ name }) => name)}
            value=""
            onValue={(name) => append("key", quoteColumn(name))}
          />
        </Field>,
      )}
      {when(mapped || isRdf, "base", text("base", "Base IRI", mapped ? "urn:limno:" : "The file's own"))}
      <details className="sources-more">
        <summary>Values and flaws</summary>
        <div className="stack">
          <div className="sources-pairs">
            {when(
              !isRdf,
              "decimal",
              choice("decimal", "Decimal mark", [
                [".", "Point: 1.5"],
                [",", "Comma: 1,5"],
              ]),
            )}
            {when(
              !isRdf,
              "dates",
              choice("dates", "Dates", [
                ["dmy", "Day first"],
                ["mdy", "Month first"],
              ]),
            )}
          </div>
          {when(
            !isRdf,
            "timezone",
            text("timezone", "Time zone", "UTC", "For times that name none, such as Europe/Oslo"),
          )}
          {when(
            !isRdf,
            "nulls",
            <Field label="Also means null" hint="Type a marker such as n/k, and press Enter">
              <Chips label="Null markers" written={options.nulls} onWritten={(nulls) => set({ nulls })} />
              <Input
                value={marker}
                onValue={setMarker}
                onBlur={addMarker}
                onKeyDown={(event) => event.key === "Enter" && addMarker()}
              />
            </Field>,
          )}
          {when(
            false,
            "types",
            <div className="field">
              <span>Declared types</span>
              <Chips label="Declared types" written={options.types} onWritten={(types) => set({ types })} />
            </div>,
          )}
          <div className="stack tight">
            {when(!isRdf, "trim", toggle("trim", "Trim spaces around values", "false", false))}
            {when(isRdf, "default_graph", toggle("default_graph", "Keep named graphs apart", quote("unnamed")))}
            {toggle("bad_rows", "Let it pass with broken rows", quote("warn"))}
            {toggle("strict", "Guess nothing, and refuse any flaw", "true")}
          </div>
        </div>
      </details>
      {kept.length > 0 && (
        <p className="field-note">
          Also set in the rules: <code>{kept.map((name) => `${name} = ${options[name]}`).join(", ")}</code>
        </p>
      )}
    </>
  );
}
