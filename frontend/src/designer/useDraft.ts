import { useWindowEvent } from "@mantine/hooks";
import { useRef, useState } from "react";
import { partition, readManifests } from "../manifests/text";
import { type Design, readDraft, storeDraft } from "./drafts";

const UNDO_DEPTH = 100;
/** Changes closer together than this are undone as one, like the letters of a word. */
const UNDO_PAUSE_MS = 600;

/** A pasted Secret or kubeconfig is stored nowhere, the browser included. */
function keep(path: string, draft: Design | undefined): boolean {
  const secret = ({ kind }: { kind: string }) => kind === "Secret" || kind === "Config";
  const clean = !draft || !readManifests(draft.text).manifests.some(secret);
  return storeDraft(path, clean ? draft : { ...draft, text: partition(draft.text, secret)[1] });
}

/** The design on the page at `path`: the saved one until it is edited, then a draft that lasts. */
export function useDraft(path: string, saved: Design) {
  const [draft, setDraft] = useState(() => readDraft(path));
  const [kept, setKept] = useState(true);
  // One click may make several edits, each of which must see the one before.
  const latest = useRef(draft);
  const history = useRef({ designs: [] as Design[], changedAt: 0 });

  const replace = (next: Design | undefined) => {
    const differs = next && (next.name !== saved.name || next.text !== saved.text);
    latest.current = differs ? next : undefined;
    setDraft(latest.current);
    setKept(keep(path, latest.current));
  };

  const change = (edit: (design: Design) => Design | undefined) => {
    const before = latest.current ?? saved;
    const { designs, changedAt } = history.current;
    const paused = performance.now() - changedAt > UNDO_PAUSE_MS || designs.length === 0;
    history.current = {
      designs: paused ? [...designs, before].slice(-UNDO_DEPTH) : designs,
      changedAt: performance.now(),
    };
    replace(edit(before));
  };

  useWindowEvent("beforeunload", (event) => {
    if (draft && !kept) event.preventDefault();
  });

  return {
    design: draft ?? saved,
    dirty: draft !== undefined,
    kept,
    rename: (name: string) => change((design) => ({ ...design, name })),
    editText: (edit: (text: string) => string) =>
      change((design) => ({ ...design, text: edit(design.text) })),
    canUndo: history.current.designs.length > 0,
    undo: () => replace(history.current.designs.pop()),
    discard: () => change(() => undefined),
    /** Drops the draft, but for what was edited while `sent` was on its way to the server. */
    markSaved(sent: Design, version: string, newPath?: string) {
      history.current.designs = [];
      const since = latest.current;
      const left = since && since !== sent ? { ...since, version } : undefined;
      if (newPath) keep(newPath, left);
      replace(newPath ? undefined : left);
    },
  };
}

export type Draft = ReturnType<typeof useDraft>;
