import { yaml } from "@codemirror/lang-yaml";
import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { type Diagnostic, lintGutter, setDiagnostics } from "@codemirror/lint";
import { type ChangeSet, EditorState } from "@codemirror/state";
import { tags } from "@lezer/highlight";
import { basicSetup, EditorView } from "codemirror";
import { useEffect, useRef } from "react";
import type { Problem } from "../api/client";

const line = "1px solid var(--border)";
const tint = (percent: number) => `color-mix(in srgb, var(--accent) ${percent}%, transparent)`;

const appearance = [
  EditorView.theme({
    "&": { height: "calc(100dvh - 230px)", minHeight: "320px", fontSize: "13px" },
    ".cm-scroller": { fontFamily: "var(--mantine-font-family-monospace)", lineHeight: "1.6" },
    ".cm-gutters": {
      background: "var(--surface)",
      color: "var(--mantine-color-dimmed)",
      borderRight: line,
    },
    ".cm-activeLine, .cm-activeLineGutter": { background: tint(6) },
    ".cm-selectionBackground": { background: `${tint(25)} !important` },
    ".cm-cursor": { borderLeftColor: "var(--mantine-color-text)" },
    ".cm-tooltip, .cm-panels": { background: "var(--surface)", color: "inherit", border: line },
  }),
  syntaxHighlighting(
    HighlightStyle.define([
      { tag: tags.propertyName, color: "var(--accent)" },
      { tag: tags.string, color: "var(--good)" },
      { tag: [tags.comment, tags.meta], color: "var(--mantine-color-dimmed)" },
    ]),
  ),
];

interface Props {
  text: string;
  onChange: (text: string) => void;
  problems: readonly Problem[];
  warnings: readonly Problem[];
  /** Each new object moves the cursor to its line. */
  reveal?: { line: number };
}

export default function YamlEditor({ text, onChange, problems, warnings, reveal }: Props) {
  const parent = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(null);
  const latest = useRef(onChange);
  latest.current = onChange;
  /** The text that the editor shows, with its own line breaks. */
  const shown = useRef<string>(undefined);

  useEffect(() => {
    const created = new EditorView({ parent: parent.current ?? undefined });
    view.current = created;
    shown.current = undefined;
    return () => created.destroy();
  }, []);

  // A text from outside starts a new history. Undoing it here would pass for the user's own edit,
  // and so take back what someone else saved, with no conflict to show for it.
  useEffect(() => {
    const editor = view.current;
    if (!editor || text === shown.current) return;
    shown.current = text;
    const { scrollTop } = editor.scrollDOM;
    const doc = editor.state.toText(text);
    const extensions = [
      basicSetup,
      yaml(),
      lintGutter(),
      appearance,
      EditorView.contentAttributes.of({ "aria-label": "YAML", tabindex: "0" }),
      EditorView.updateListener.of(({ docChanged, changes }) => {
        if (!docChanged) return;
        shown.current = withChanges(shown.current ?? "", changes);
        latest.current(shown.current);
      }),
    ];
    const selection = { anchor: Math.min(editor.state.selection.main.anchor, doc.length) };
    editor.setState(EditorState.create({ doc, selection, extensions }));
    editor.scrollDOM.scrollTop = scrollTop;
  }, [text]);

  useEffect(() => {
    const editor = view.current;
    if (!editor) return;
    const mark = (severity: Diagnostic["severity"], found: readonly Problem[]) =>
      found.flatMap(({ line, message }): Diagnostic[] =>
        line ? [{ ...lineRange(editor, line), severity, message }] : [],
      );
    const diagnostics = [...mark("error", problems), ...mark("warning", warnings)];
    editor.dispatch(setDiagnostics(editor.state, diagnostics));
  }, [problems, warnings]);

  useEffect(() => {
    const editor = view.current;
    if (!editor || !reveal) return;
    const anchor = lineRange(editor, reveal.line).from;
    editor.dispatch({
      selection: { anchor },
      effects: EditorView.scrollIntoView(anchor, { y: "center" }),
    });
    editor.focus();
  }, [reveal]);

  return <div ref={parent} />;
}

/** The editor counts CRLF as one character, and would write every line break as LF. */
function withChanges(text: string, changes: ChangeSet): string {
  const pairs = [...text.matchAll(/\r\n/g)].map(({ index }, before) => index - before);
  const offset = (position: number) => position + pairs.filter((each) => each < position).length;
  let [result, copied] = ["", 0];
  changes.iterChanges((from, to, _from, _to, inserted) => {
    result += text.slice(copied, offset(from));
    result += inserted.sliceString(0, undefined, pairs.length ? "\r\n" : "\n");
    copied = offset(to);
  });
  return result + text.slice(copied);
}

function lineRange({ state: { doc } }: EditorView, number: number) {
  const { from, to, text } = doc.line(Math.min(number, doc.lines));
  return { from: from + Math.max(0, text.search(/\S/)), to };
}
