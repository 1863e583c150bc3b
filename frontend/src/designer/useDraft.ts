import { useWindowEvent } from "@mantine/hooks";
import { useEffect, useRef, useState } from "react";
import { withoutSecrets } from "../manifests/text";
import {
  type Content,
  chooseDraft,
  type Design,
  draftToOpen,
  newDraftId,
  removeDraft,
  type StoredDraft,
  storageKey,
  storeDraft,
} from "./drafts";

const UNDO_DEPTH = 100;
/** Changes closer together than this are undone as one, like the letters of a word. */
const UNDO_PAUSE_MS = 600;

export const isAlike = (a: Content, b: Content) => a.name === b.name && a.text === b.text;

/** The design on the page at `path`: the saved one until it is edited, then a draft that lasts. */
export function useDraft(account: string, path: string, saved: Design) {
  const [opened] = useState(() => draftToOpen(account, path));
  const [draft, setDraft] = useState<Design | undefined>(opened);
  const [kept, setKept] = useState(true);
  // One click may make several edits, each of which must see the one before.
  const latest = useRef(draft);
  const history = useRef({ designs: [] as Design[], changedAt: 0 });
  // A draft that was only opened may be another tab's too, so the first edit gives it a new id.
  const place = useRef({ id: opened?.id, isOwn: false, isDue: false });

  /** A pasted Secret or kubeconfig is stored nowhere, the browser included. */
  const store = (at: string, id: string, design: Design) => {
    chooseDraft(account, at, id);
    return storeDraft(account, at, id, { ...design, text: withoutSecrets(design.text) });
  };

  const persist = () => {
    const [design, { id: former, isOwn }] = [latest.current, place.current];
    const id = design && (isOwn && former ? former : newDraftId());
    place.current = { id, isOwn: true, isDue: false };
    const stored = design && id ? store(path, id, design) : true;
    if (!design) chooseDraft(account, path, "");
    if (stored && former && former !== id) removeDraft(account, former);
    setKept(stored);
  };

  const replace = (next: Design | undefined) => {
    latest.current = next && !isAlike(next, saved) ? next : undefined;
    setDraft(latest.current);
    if (!place.current.isDue) queueMicrotask(persist);
    place.current.isDue = true;
  };

  const current = () =>
    latest.current ?? { ...saved, base: { name: saved.name, text: saved.text } };

  const change = (edit: (design: Design) => Design | undefined) => {
    const before = current();
    const after = edit(before);
    if (after && isAlike(after, before)) return;
    const { designs, changedAt } = history.current;
    const paused = performance.now() - changedAt > UNDO_PAUSE_MS || designs.length === 0;
    history.current = {
      designs: paused || !after ? [...designs, before].slice(-UNDO_DEPTH) : designs,
      changedAt: performance.now(),
    };
    replace(after);
  };

  // The same changes may have been saved from another tab.
  useEffect(() => {
    if (draft && draft === latest.current && isAlike(draft, saved)) replace(undefined);
  });
  // Another tab has taken this draft over, or discarded it. This one still shows it, so keeps it.
  useWindowEvent("storage", ({ key, newValue }) => {
    const { id } = place.current;
    if (!id || key !== storageKey(account, id) || newValue !== null) return;
    place.current.id = undefined;
    persist();
  });
  useWindowEvent("beforeunload", (event) => {
    if (draft && !kept) event.preventDefault();
  });

  return {
    id: place.current.id,
    design: draft ?? saved,
    dirty: draft !== undefined,
    kept,
    rename: (name: string) => change((design) => ({ ...design, name })),
    editText: (edit: (text: string) => string) =>
      change((design) => ({ ...design, text: edit(design.text) })),
    canUndo: history.current.designs.length > 0,
    undo() {
      history.current.changedAt = 0;
      replace(history.current.designs.pop());
    },
    discard: () => change(() => undefined),
    /** Shows another draft. The one that was shown stays stored. */
    open(other: StoredDraft) {
      history.current.designs = [];
      place.current = { id: other.id, isOwn: false, isDue: false };
      chooseDraft(account, path, other.id);
      latest.current = other;
      setDraft(other);
    },
    /** Drops the draft, but for what was edited while `sent` was on its way to the server. */
    markSaved(sent: Design, result: Design, newPath?: string) {
      history.current.designs = [];
      const since = latest.current;
      const base = { name: result.name, text: result.text };
      const left =
        since && since !== sent ? { ...since, version: result.version, base } : undefined;
      if (newPath && left) store(newPath, newDraftId(), { ...left, name: result.name });
      latest.current = newPath ? undefined : left;
      setDraft(latest.current);
      persist();
    },
  };
}

export type Draft = ReturnType<typeof useDraft>;
