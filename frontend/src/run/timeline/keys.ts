import type { TimelineModel } from "./model";
import { fitSelection, moveSelection } from "./selection";

export const ZOOM_STEP = 1.5;

type Action = (model: TimelineModel) => void;

const zoomIn: Action = ({ store }) => store.zoom(1 / ZOOM_STEP);
const zoomOut: Action = ({ store }) => store.zoom(ZOOM_STEP);

const ACTIONS: Record<string, Action> = {
  w: zoomIn,
  "+": zoomIn,
  "=": zoomIn,
  s: zoomOut,
  "-": zoomOut,
  a: ({ store }) => store.pan(-0.15),
  d: ({ store }) => store.pan(0.15),
  e: (model) => model.zoomRows(ZOOM_STEP),
  q: (model) => model.zoomRows(1 / ZOOM_STEP),
  pageup: (model) => model.scrollTo(model.scrollPx - model.rowsHeightPx * 0.9),
  pagedown: (model) => model.scrollTo(model.scrollPx + model.rowsHeightPx * 0.9),
  arrowleft: (model) => moveSelection(model, -1, 0),
  arrowright: (model) => moveSelection(model, 1, 0),
  arrowup: (model) => moveSelection(model, 0, -1),
  arrowdown: (model) => moveSelection(model, 0, 1),
  enter(model) {
    if (model.store.view.pod) document.querySelector<HTMLElement>("[data-details]")?.focus();
    else if (model.layout.detailed) moveSelection(model, 0, 1);
    else model.zoomRows(model.sizes.readablePx / 3 / model.layout.rowPx);
  },
  escape: ({ store }) => store.clear(),
  f: fitSelection,
  "0": (model) => model.fitAll(),
  "[": ({ store }) => store.brushEdge("startMs"),
  "]": ({ store }) => store.brushEdge("endMs"),
  " ": ({ store }) => store.togglePlaying(),
  ",": ({ store }) => store.step(-1),
  ".": ({ store }) => store.step(1),
  home: ({ store }) => store.seek(0),
  end: ({ store }) => store.follow(),
  l: ({ store }) => store.follow(),
};

type KeyPress = Pick<KeyboardEvent, "key" | "ctrlKey" | "metaKey" | "altKey">;

/** Does what a key does on the timeline, and says whether it was one of the timeline's. */
export function pressKey(model: TimelineModel, press: KeyPress): boolean {
  // Many keyboards need AltGr or Option for a bracket.
  const modified = press.metaKey || ((press.ctrlKey || press.altKey) && !"[]".includes(press.key));
  const action = modified ? undefined : ACTIONS[press.key.toLowerCase()];
  action?.(model);
  return action !== undefined;
}
