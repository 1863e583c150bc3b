import { yaml } from "@codemirror/lang-yaml";
import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { type Diagnostic, lintGutter, setDiagnostics } from "@codemirror/lint";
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
  /** Each new object moves the cursor to its line. */
  reveal?: { line: number };
}

export default function YamlEditor({ text, onChange, problems, reveal }: Props) {
  const parent = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(null);
  const latest = useRef({ text, onChange });
  latest.current = { text, onChange };

  useEffect(() => {
    const created = new EditorView({
      parent: parent.current ?? undefined,
      doc: latest.current.text,
      extensions: [
        basicSetup,
        yaml(),
        lintGutter(),
        appearance,
        EditorView.contentAttributes.of({ "aria-label": "YAML", tabindex: "0" }),
        EditorView.updateListener.of(({ docChanged, state }) => {
          if (docChanged) latest.current.onChange(state.doc.toString());
        }),
      ],
    });
    view.current = created;
    return () => created.destroy();
  }, []);

  useEffect(() => {
    const editor = view.current;
    if (editor && !editor.state.doc.eq(editor.state.toText(text))) {
      editor.dispatch({ changes: { from: 0, to: editor.state.doc.length, insert: text } });
    }
  }, [text]);

  useEffect(() => {
    const editor = view.current;
    if (!editor) return;
    const diagnostics = problems.flatMap(({ line, message }): Diagnostic[] =>
      line ? [{ ...lineRange(editor, line), severity: "error", message }] : [],
    );
    editor.dispatch(setDiagnostics(editor.state, diagnostics));
  }, [problems]);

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

function lineRange({ state: { doc } }: EditorView, number: number) {
  const { from, to, text } = doc.line(Math.min(number, doc.lines));
  return { from: from + Math.max(0, text.search(/\S/)), to };
}
