import { lintGutter, setDiagnostics } from "@codemirror/lint";
import { Transaction } from "@codemirror/state";
import { EditorView, keymap, lineNumbers } from "@codemirror/view";
import { useEffect, useEffectEvent, useImperativeHandle, useRef, type Ref } from "react";

import { cx } from "../../../ui";
import type { Diagnostic } from "../types";
import { marksOf, offsetOf, ruleEditing, type Vocabulary } from "./extensions";

export interface CodeEditorHandle {
  goTo(line: number, column: number): void;
}

interface Props {
  label: string;
  value: string;
  /** Those of `value`. Until they are known, the earlier marks move with the text. */
  diagnostics?: Diagnostic[];
  vocabulary: Vocabulary;
  /** For a whole file: tall, and with line numbers. */
  whole?: boolean;
  onChange: (value: string) => void;
  onSave: () => void;
  ref?: Ref<CodeEditorHandle>;
}

/** Replaces only what differs, so that the cursor and the scroll position stay. */
function show(view: EditorView, value: string): void {
  const now = view.state.doc.toString();
  const text = view.state.toText(value).toString();
  if (now === text) return;
  const shortest = Math.min(now.length, text.length);
  let [from, tail] = [0, 0];
  while (from < shortest && now[from] === text[from]) from++;
  while (from + tail < shortest && now.at(-1 - tail) === text.at(-1 - tail)) tail++;
  view.dispatch({
    changes: { from, to: now.length - tail, insert: text.slice(from, text.length - tail) },
    annotations: [Transaction.remote.of(true), Transaction.addToHistory.of(false)],
  });
}

export function CodeEditor({ label, value, diagnostics, vocabulary, whole = false, onChange, onSave, ref }: Props) {
  const host = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(null);
  const latest = useEffectEvent(() => ({ value, vocabulary, onChange, onSave }));

  useEffect(() => {
    // In a shadow root CodeMirror needs no <style> element, which the page's security policy forbids.
    const root = host.current!.shadowRoot ?? host.current!.attachShadow({ mode: "open" });
    const save = (): boolean => {
      latest().onSave();
      return true;
    };
    const editor = new EditorView({
      root,
      parent: root,
      doc: latest().value,
      extensions: [
        keymap.of([{ key: "Mod-s", run: save }]),
        ruleEditing(() => latest().vocabulary),
        whole ? [lineNumbers(), lintGutter()] : [],
        EditorView.contentAttributes.of({ "aria-label": label }),
        EditorView.updateListener.of(({ docChanged, state, transactions }) => {
          if (docChanged && !transactions.some((one) => one.annotation(Transaction.remote))) {
            latest().onChange(state.doc.toString());
          }
        }),
      ],
    });
    view.current = editor;
    return () => editor.destroy();
  }, [label, whole]);

  useEffect(() => show(view.current!, value), [value]);

  useEffect(() => {
    const editor = view.current!;
    if (diagnostics) editor.dispatch(setDiagnostics(editor.state, marksOf(editor.state.doc, diagnostics)));
  }, [diagnostics]);

  useImperativeHandle(
    ref,
    () => ({
      goTo(line, column) {
        const editor = view.current!;
        const anchor = offsetOf(editor.state.doc, line, column);
        editor.dispatch({ selection: { anchor }, effects: EditorView.scrollIntoView(anchor, { y: "center" }) });
        editor.focus();
      },
    }),
    [],
  );

  return <div ref={host} className={cx("rules-editor", whole && "rules-editor-whole")} />;
}
