import { withAlpha } from "../../../theme/colors";
import type { Mark } from "../../data/types";
import { ticks } from "../../view/range";
import { GUTTER_PX, RULER_PX, type TimelineModel } from "../model";
import { drawCharts } from "./charts";
import { drawRows } from "./nodes";
import type { Pen } from "./pen";

// Beyond this many, marks keep their flags but lose the lines that would hide the rows.
const MOST_MARK_LINES = 24;

export const markColor = ({ palette }: Pick<Pen, "palette">, mark: Mark) =>
  mark.action === "fail" ? palette.pod.failed : palette.pod.preempted;

function drawRuler(pen: Pen, model: TimelineModel): void {
  const { palette } = pen;
  const { scale } = model;
  for (const { atMs, label } of ticks(scale)) {
    const x = Math.round(scale.x(atMs));
    pen.box(palette.border, x, 6, 1, RULER_PX - 6);
    if (x + pen.measure(label) + 4 <= scale.widthPx) {
      pen.text(label, x + 4, 11, { color: palette.dimmed });
    }
  }
}

function drawMarks(pen: Pen, model: TimelineModel): void {
  const { context } = pen;
  const { scale, inputs, rowsTopPx, layout } = model;
  const bottomPx = Math.min(inputs.heightPx, rowsTopPx + layout.heightPx);
  const placed = (inputs.overview?.marks ?? [])
    .map((mark) => ({ mark, x: Math.round(scale.x(mark.at_ms)) }))
    .filter(({ x }, at, all) => x >= 0 && x <= scale.widthPx && x !== all[at - 1]?.x);
  placed.forEach(({ mark, x }, index) => {
    const color = markColor(pen, mark);
    context.fillStyle = color;
    context.beginPath();
    context.moveTo(x - 4.5, RULER_PX - 8);
    context.lineTo(x + 5.5, RULER_PX - 8);
    context.lineTo(x + 0.5, RULER_PX);
    context.fill();
    if (placed.length > MOST_MARK_LINES) return;
    for (let y = RULER_PX; y < bottomPx; y += 6) pen.box(withAlpha(color, 0.7), x, y, 1, 3);
    const maxPx = Math.min((placed[index + 1]?.x ?? scale.widthPx) - x - 14, 260);
    if (maxPx < 36) return;
    const widthPx = Math.min(pen.measure(mark.text), maxPx);
    pen.pill(withAlpha(pen.palette.surface, 0.9), x + 2, RULER_PX + 1, widthPx + 8, 15);
    pen.text(mark.text, x + 6, RULER_PX + 8, { color, maxPx });
  });
}

/** Everything that holds still while the pointer and the playhead move. */
export function drawScene(pen: Pen, model: TimelineModel): void {
  const { widthPx, heightPx, palette } = model.inputs;
  const { scale, store } = model;
  pen.begin(widthPx, heightPx, palette);
  if (store.extent.live) {
    const x = Math.max(0, scale.x(store.extent.endMs));
    const restPx = Math.max(0, scale.widthPx - x);
    pen.box(pen.hatch(palette.border, 0.45), GUTTER_PX + x, RULER_PX, restPx, heightPx);
  }
  drawCharts(pen, model);
  drawRows(pen, model);
  pen.box(palette.border, 0, RULER_PX - 1, widthPx, 1);
  pen.box(palette.border, GUTTER_PX - 1, 0, 1, model.rowsTopPx);
  pen.within([GUTTER_PX - 5, 0, scale.widthPx + 10, heightPx], [GUTTER_PX, 0], () => {
    drawRuler(pen, model);
    drawMarks(pen, model);
  });
}
