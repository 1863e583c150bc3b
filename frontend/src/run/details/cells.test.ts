import { expect, test } from "vitest";
import { arrangeCells, cellAt } from "./cells";

const pools = (...counts: number[]) =>
  new Map(
    counts.map((count, pool) => [
      `pool${pool}`,
      Array.from({ length: count }, (_, at) => pool * 10_000 + at),
    ]),
  );

test("five thousand nodes fit the box", () => {
  expect(arrangeCells(pools(1250, 1250, 1250, 1250), 310, 270).heightPx).toBeLessThanOrEqual(270);
});

test("many small pools keep squares that can be seen, and take the room they need", () => {
  expect(arrangeCells(pools(...Array(30).fill(3)), 310, 270).pitchPx).toBe(18);
});

test("the pointer finds a node, and none over a name or past a pool's last", () => {
  const grid = arrangeCells(pools(3, 2), 310, 270);
  const topPx = grid.blocks[1]?.topPx ?? 0;
  const under = (column: number, yPx: number) => cellAt(grid, (column + 0.5) * grid.pitchPx, yPx);
  expect([under(1, topPx + 5), under(2, topPx + 5), under(0, topPx - 5)]).toEqual([
    10_001,
    undefined,
    undefined,
  ]);
});
