import { autocompletion, completionKeymap, type CompletionSource } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { bracketMatching, HighlightStyle, StreamLanguage, syntaxHighlighting } from "@codemirror/language";
import { lintKeymap, type Diagnostic as Mark } from "@codemirror/lint";
import type { Extension, Text } from "@codemirror/state";
import { EditorView, keymap } from "@codemirror/view";
import { Tag } from "@lezer/highlight";
import { statementWords } from "../spelling";
import type { Diagnostic } from "../types";
import { functions, keywords, nextToken, startState, type TokenKind } from "./tokens";

const tokenKinds: TokenKind[] = ["keyword", "name", "function", "text", "number", "comment", "variable"];
// The prefix keeps them apart from CodeMirror's own token names.
const tokens = tokenKinds.map((kind) => ({ kind, name: `limno_${kind}`, tag: Tag.define() }));

const language = StreamLanguage.define({
  startState,
  token(stream, state) {
    const [size, kind] = nextToken(stream.string.slice(stream.pos), state);
    stream.pos += size;
    return kind && `limno_${kind}`;
  },
  tokenTable: Object.fromEntries(tokens.map(({ name, tag }) => [name, tag])),
  languageData: { commentTokens: { line: "#" } },
});

const colours = HighlightStyle.define(tokens.map(({ kind, tag }) => ({ tag, color: `var(--code-${kind})` })));

const theme = EditorView.theme({
  "&": { height: "100%", maxHeight: "inherit", minHeight: "inherit", color: "var(--text)" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { flexGrow: "1", fontFamily: "var(--mono)", lineHeight: "1.6", overflow: "auto" },
  ".cm-content": { padding: "8px 0", caretColor: "var(--text)" },
  ".cm-line": { padding: "0 12px" },
  ".cm-gutters": { background: "transparent", border: "none", color: "var(--code-comment)" },
  ".cm-lineNumbers .cm-gutterElement": { paddingLeft: "12px" },
  ".cm-lintRange-error": {
    backgroundImage: "none",
    backgroundColor: "var(--danger-soft)",
    textDecoration: "underline wavy var(--danger)",
    textUnderlineOffset: "3px",
  },
  ".cm-tooltip": { background: "var(--surface)", border: "1px solid var(--border)", borderRadius: "6px" },
  ".cm-tooltip-autocomplete ul li[aria-selected]": { background: "var(--accent-soft)", color: "var(--text)" },
  ".cm-diagnostic": { fontFamily: "var(--font)", maxWidth: "480px", padding: "6px 10px" },
});

export interface Vocabulary {
  tables: string[];
  /** As they stand after a dot. */
  columnsOf: (table: string) => Promise<string[]>;
}

function completions(vocabulary: () => Vocabulary | undefined): CompletionSource {
  return async (context) => {
    const { tables = [], columnsOf } = vocabulary() ?? {};
    const cell = context.matchBefore(/\w+\.\w*/);
    if (cell && columnsOf) {
      const [variable = ""] = cell.text.split(".");
      const before = context.state.sliceDoc(0, cell.from);
      const table = [...before.matchAll(new RegExp(String.raw`(\w+)\(${variable}\)`, "g"))].at(-1)?.[1] ?? variable;
      const columns = tables.includes(table) ? await columnsOf(table) : [];
      return { from: cell.from + variable.length + 1, options: columns.map((label) => ({ label })), validFor: /^\w*$/ };
    }
    // Words come only on request, so that Enter after one ends the line.
    if (!context.explicit) return null;
    const options = [...tables, ...statementWords, ...keywords, ...functions].map((label) => ({ label }));
    return { from: context.matchBefore(/\w+/)?.from ?? context.pos, options, validFor: /^\w*$/ };
  };
}

export function ruleEditing(vocabulary: () => Vocabulary | undefined): Extension {
  return [
    language,
    syntaxHighlighting(colours),
    theme,
    history(),
    bracketMatching(),
    autocompletion({ override: [completions(vocabulary)], icons: false }),
    EditorView.lineWrapping,
    keymap.of([...completionKeymap, ...defaultKeymap, ...historyKeymap, ...lintKeymap]),
  ];
}

/** The server counts code points, and the editor UTF-16 units. */
export function offsetOf(doc: Text, line: number, column: number): number {
  if (line > doc.lines) return doc.length;
  const { from, text } = doc.line(Math.max(line, 1));
  const before = Array.from(text).slice(0, Math.max(column - 1, 0));
  return from + before.join("").length;
}

export function marksOf(doc: Text, diagnostics: Diagnostic[]): Mark[] {
  return diagnostics.flatMap(({ file, line, column, end_line, end_column, message, hint }) => {
    if (file !== null || line === null) return [];
    const from = offsetOf(doc, line, column ?? 1);
    const to = Math.max(from, offsetOf(doc, end_line ?? line, end_column ?? 1));
    return [{ from, to, severity: "error" as const, message: hint ? `${message}\n${hint}` : message }];
  });
}
