import { readView, writeView } from "./state";
import type { ViewStore } from "./store";

// Safari refuses more than 100 changes of address in 30 seconds.
const ADDRESS_EVERY_MS = 400;
// A tab in the background gets no frames, and should not leap ahead when it comes back.
const LONGEST_FRAME_MS = 250;

/** Keeps the address equal to the view, until the returned function is called. */
export function keepInAddress(store: ViewStore): () => void {
  const path = location.pathname;
  let timer: number | undefined;
  const write = () => {
    timer = undefined;
    const query = writeView(store.view);
    // Playing alone is not written down until it stops: each new address asks for the icon again.
    const { atMs, range } = readView(location.search);
    if (store.playing && writeView({ ...store.view, atMs, range }) === location.search.slice(1))
      return;
    if (location.pathname === path && location.search.slice(1) !== query) {
      history.replaceState(history.state, "", query ? `${path}?${query}` : path);
    }
  };
  const unsubscribe = store.subscribe(() => {
    timer ??= window.setTimeout(write, ADDRESS_EVERY_MS);
  });
  return () => {
    unsubscribe();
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
