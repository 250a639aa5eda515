import "./keyboard.css";

import { Keyboard as KeyboardIcon, Undo2 } from "lucide-react";
import { useState } from "react";

import { Button, Dialog, useHotkeys } from "../../ui";
import { once } from "./paging";
import { undoStep, useCanUndo } from "./steps";

export type KeyGroups = Record<string, [keys: string[], meaning: string][]>;

/** The buttons for undo and for the list of keys, with their own keys. */
export function UndoAndKeys({ groups }: { groups: KeyGroups }) {
  const [helping, setHelping] = useState(false);
  const undo = (): void => void undoStep();
  useHotkeys({ "?": () => setHelping(true), u: once(undo), "mod+z": once(undo) });
  return (
    <>
      <Button icon={Undo2} shortcut="U" disabled={!useCanUndo()} onClick={undo}>
        Undo
      </Button>
      <Button icon={KeyboardIcon} shortcut="?" onClick={() => setHelping(true)}>
        Keys
      </Button>
      {helping && (
        <Dialog title="Keyboard shortcuts" size="wide" onClose={() => setHelping(false)}>
          <div className="review-keys">
            {Object.entries(groups).map(([title, entries]) => (
              <section key={title}>
                <h3>{title}</h3>
                <dl>
                  {entries.map(([keys, meaning]) => (
                    <div key={meaning} className="row">
                      <dt className="grow">{meaning}</dt>
                      <dd className="row tight">
                        {keys.map((key) => (
                          <kbd key={key}>{key}</kbd>
                        ))}
                      </dd>
                    </div>
                  ))}
                </dl>
              </section>
            ))}
          </div>
        </Dialog>
      )}
    </>
  );
}
