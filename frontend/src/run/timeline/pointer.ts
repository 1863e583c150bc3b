import { shift } from "../view/range";
import { toggled } from "../view/state";
import { scrollThumb } from "./draw/overlay";
import { type Hit, hitTest } from "./hit";
import { GUTTER_PX, type TimelineModel } from "./model";
import { fitSelection, selectBar } from "./selection";

const DRAG_FROM_PX = 4;
const WHEEL_LINE_PX = 24;

type Drag = (xPx: number, yPx: number) => void;

function click(model: TimelineModel, hit: Hit): void {
  const { store } = model;
  if (hit.kind === "pod") selectBar(model, hit.bar);
  else if (hit.kind === "marks") store.seek(hit.marks[0]?.at_ms ?? 0);
  else if (hit.kind === "group") {
    store.set({ collapsed: toggled(store.view.collapsed, hit.group.name) });
  } else if (hit.kind === "ruler" || hit.kind === "chart") {
    if (hit.atMs !== null) store.seek(hit.atMs);
  } else if (hit.kind === "node" && (hit.atMs === null || !model.layout.detailed)) {
    store.selectNode(hit.node.name);
  } else if (hit.kind !== "scrollbar") store.clear();
}

function beginDrag(model: TimelineModel, from: Hit, pans: boolean): Drag {
  const { store, scale, scrollPx } = model;
  const timeAt = (xPx: number) => scale.time(Math.min(Math.max(xPx - GUTTER_PX, 0), scale.widthPx));
  const thumb = scrollThumb(model);
  if (from.kind === "ruler" || from.kind === "marks") return (xPx) => store.seek(timeAt(xPx));
  if (from.kind === "scrollbar" && thumb) {
    const inThumbPx = from.yPx - model.rowsTopPx - thumb.topPx;
    const heldPx = inThumbPx >= 0 && inThumbPx <= thumb.heightPx ? inThumbPx : thumb.heightPx / 2;
    const perPx = model.mostScrollPx / (model.rowsHeightPx - thumb.heightPx);
    return (_, yPx) => model.scrollTo((yPx - model.rowsTopPx - heldPx) * perPx);
  }
  const { atMs } = from;
  if (!pans && atMs !== null) return (xPx) => store.brush(atMs, timeAt(xPx));
  return (xPx, yPx) => {
    store.show(shift(scale.range, (from.xPx - xPx) / scale.pxPerMs));
    model.scrollTo(scrollPx + from.yPx - yPx);
  };
}

function wheel(model: TimelineModel, event: WheelEvent, hit: Hit): boolean {
  const unitPx = event.deltaMode ? WHEEL_LINE_PX : 1;
  const [acrossPx, downPx] = [event.deltaX * unitPx, event.deltaY * unitPx];
  // A pinch comes as many small turns with Ctrl held, and a mouse's notch as one large one.
  const factor = Math.exp(Math.max(-40, Math.min(downPx, 40)) / 110);
  const zooms = event.ctrlKey || event.metaKey;
  if (event.altKey || (zooms && hit.atMs === null)) {
    model.zoomRows(1 / factor, Math.max(0, hit.yPx - model.rowsTopPx));
  } else if (zooms) model.store.zoom(factor, hit.atMs ?? undefined);
  else if (event.shiftKey || Math.abs(acrossPx) > Math.abs(downPx)) {
    model.store.pan((acrossPx || downPx) / model.scale.widthPx);
  } else if (model.mostScrollPx) model.scrollTo(model.scrollPx + downPx);
  else return false;
  return true;
}

/** Makes the pointer work on the timeline, until `signal` aborts. */
export function listenToPointer(
  element: HTMLElement,
  model: TimelineModel,
  onHover: (hit: Hit | null) => void,
  signal: AbortSignal,
): void {
  let pressed: { from: Hit; drag: Drag; moved: boolean } | null = null;
  const hitOf = (event: MouseEvent) => {
    const { left, top } = element.getBoundingClientRect();
    return hitTest(model, event.clientX - left, event.clientY - top);
  };
  const on = <Name extends keyof HTMLElementEventMap>(
    name: Name,
    handle: (event: HTMLElementEventMap[Name]) => void,
  ) => element.addEventListener(name, handle, { signal, passive: false });

  on("pointerdown", (event) => {
    if (event.button > 1) return;
    const from = hitOf(event);
    const pans = event.shiftKey || event.button === 1 || event.pointerType === "touch";
    pressed = { from, drag: beginDrag(model, from, pans), moved: false };
    element.setPointerCapture(event.pointerId);
    if (from.kind === "scrollbar" && model.mostScrollPx) pressed.drag(from.xPx, from.yPx);
  });
  on("pointermove", (event) => {
    const hit = hitOf(event);
    if (!pressed) return onHover(hit);
    const { from, drag } = pressed;
    pressed.moved ||= Math.hypot(hit.xPx - from.xPx, hit.yPx - from.yPx) >= DRAG_FROM_PX;
    if (!pressed.moved) return;
    onHover(null);
    drag(hit.xPx, hit.yPx);
  });
  on("pointerup", () => {
    if (pressed && !pressed.moved) click(model, pressed.from);
    pressed = null;
  });
  on("pointercancel", () => {
    pressed = null;
  });
  on("pointerleave", () => onHover(null));
  on("dblclick", (event) => {
    const hit = hitOf(event);
    if (hit.kind === "pod") fitSelection(model);
    else if (hit.kind === "node") model.reveal(hit.node, model.layout.detailed);
    onHover(null);
  });
  on("wheel", (event) => {
    if (wheel(model, event, hitOf(event))) event.preventDefault();
    onHover(null);
  });
}
