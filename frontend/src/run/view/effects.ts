import { writeView } from "./state";
import type { ViewStore } from "./store";

// Safari refuses more than 100 changes of address in 30 seconds.
const ADDRESS_EVERY_MS = 400;
// Each new address makes the browser ask for the icon again.
const ADDRESS_WHILE_PLAYING_MS = 1000;
// A tab in the background gets no frames, and should not leap ahead when it comes back.
const LONGEST_FRAME_MS = 250;

/** Keeps the address equal to the view, until the returned function is called. */
export function keepInAddress(store: ViewStore): () => void {
  const path = location.pathname;
  let timer: number | undefined;
  const write = () => {
    clearTimeout(timer);
    timer = undefined;
    const query = writeView(store.view) || (store.plainLinkShowsEnd ? "" : "at=end");
    if (location.pathname === path && location.search.slice(1) !== query) {
      history.replaceState(history.state, "", query ? `${path}?${query}` : path);
    }
  };
  const unsubscribe = store.subscribe(() => {
    timer ??= window.setTimeout(write, store.playing ? ADDRESS_WHILE_PLAYING_MS : ADDRESS_EVERY_MS);
  });
  // The address must be exact when the user turns to the address bar, or follows a link.
  const writeNow = ({ type, target }: Event) => {
    const leaving = type === "blur" ? target === window : (target as Element).closest("a");
    if (leaving && timer !== undefined) write();
  };
  const listening = new AbortController();
  for (const type of ["blur", "click"]) {
    addEventListener(type, writeNow, { capture: true, signal: listening.signal });
  }
  return () => {
    unsubscribe();
    listening.abort();
    clearTimeout(timer);
  };
}

/** Moves the playhead whenever the store is playing, until the returned function is called. */
export function drivePlayback(store: ViewStore): () => void {
  let frame: number | undefined;
  let previousMs: number | undefined;
  const tick = (nowMs: number) => {
    if (store.playing) store.advance(Math.min(nowMs - (previousMs ?? nowMs), LONGEST_FRAME_MS));
    previousMs = store.playing ? nowMs : undefined;
    frame = store.playing ? requestAnimationFrame(tick) : undefined;
  };
  const start = () => {
    if (store.playing) frame ??= requestAnimationFrame(tick);
  };
  const unsubscribe = store.subscribe(start);
  start();
  return () => {
    unsubscribe();
    if (frame !== undefined) cancelAnimationFrame(frame);
  };
}
