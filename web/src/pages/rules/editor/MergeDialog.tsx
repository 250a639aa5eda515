import { useState } from "react";

import { Button, Dialog, plural, Segmented, type Choice } from "../../../ui";
import { Code } from "../Code";
import { isClash, mergedText, type MergePart, type Resolution } from "./merge";

const choices: Choice<Resolution>[] = [
  { value: "mine", label: "Keep mine" },
  { value: "theirs", label: "Keep theirs" },
  { value: "both", label: "Keep both" },
];

function Side({ title, lines, dropped }: { title: string; lines: string[]; dropped: boolean }) {
  return (
    <div className="stack tight" data-dropped={dropped}>
      <h3>{title}</h3>
      {lines.length > 0 ? <Code text={lines.join("\n")} /> : <pre className="no-value">deleted</pre>}
    </div>
  );
}

interface Props {
  parts: MergePart[];
  onMerged: (text: string) => void;
  onClose: () => void;
}

export function MergeDialog({ parts, onMerged, onClose }: Props) {
  const clashes = parts.filter(isClash);
  const [resolutions, setResolutions] = useState<(Resolution | undefined)[]>(clashes.map(() => undefined));
  return (
    <Dialog
      title="Someone else changed the same lines"
      description={`Choose what stays in ${plural(clashes.length, "place")}. All other changes, yours and theirs, are kept.`}
      size="wide"
      onClose={onClose}
      onSubmit={() => onMerged(mergedText(parts, resolutions))}
      footer={
        <>
          <Button onClick={onClose}>Back to my text</Button>
          <Button type="submit" variant="primary" disabled={resolutions.includes(undefined)}>
            Merge and save
          </Button>
        </>
      }
    >
      {clashes.map(({ mine, theirs }, index) => (
        <div key={index} className="stack tight">
          <div className="rules-clash">
            <Side title="Mine" lines={mine} dropped={resolutions[index] === "theirs"} />
            <Side title="Theirs" lines={theirs} dropped={resolutions[index] === "mine"} />
          </div>
          <Segmented
            label={`Place ${index + 1}`}
            options={choices}
            value={resolutions[index] ?? ""}
            onValue={(resolution) => setResolutions(resolutions.with(index, resolution))}
          />
        </div>
      ))}
    </Dialog>
  );
}
