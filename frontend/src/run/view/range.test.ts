import { describe, expect, test } from "vitest";
import { bucketWindow, confine, shift, spanMs, TimeScale, ticks, zoom } from "./range";

const HOUR = { startMs: 0, endMs: 3_600_000 };

test("zooming keeps the anchor under the pointer", () => {
  const before = new TimeScale(HOUR, 800);
  const after = new TimeScale(zoom(HOUR, 0.25, 900_000), 800);
  expect(spanMs(after.range)).toBe(900_000);
  expect(after.x(900_000)).toBeCloseTo(before.x(900_000));
});

test("zooming in stops at a tenth of a second, without drifting", () => {
  const closest = { startMs: 500, endMs: 600 };
  expect(zoom(closest, 0.5, 510)).toEqual(closest);
});

test.each([
  ["a range before the start slides in", [-500, 1500], [0, 2000]],
  ["a range past the end slides in", [3_599_000, 3_601_000], [3_598_000, 3_600_000]],
  ["a range longer than the run becomes the run", [-1, 9e9], [0, 3_600_000]],
])("%s", (_, [startMs = 0, endMs = 0], expected) => {
  expect(Object.values(confine({ startMs, endMs }, HOUR))).toEqual(expected);
});

describe("the window that is fetched", () => {
  const range = { startMs: 1_000_000, endMs: 1_100_000 };

  test("covers the range and a margin, in buckets of a power of two", () => {
    const window = bucketWindow(range, 200, HOUR);
    expect(spanMs(window) / window.buckets).toBe(512);
    expect(window.startMs).toBeLessThan(range.startMs - 50_000);
    expect(window.endMs).toBeGreaterThan(range.endMs + 50_000);
  });

  test("is the same after a small pan", () => {
    expect(bucketWindow(shift(range, 3000), 200, HOUR)).toEqual(bucketWindow(range, 200, HOUR));
  });

  test("is in whole milliseconds however far in the view is", () => {
    const window = bucketWindow({ startMs: 10.25, endMs: 110.25 }, 600, HOUR);
    expect(window).toEqual({ startMs: 0, endMs: 600, buckets: 600 });
  });
});

test.each([
  ["an hour has round minutes", HOUR, ["00:00:00", "00:10:00"]],
  ["a second has milliseconds", { startMs: 950, endMs: 1950 }, ["00:00:01.000", "00:00:01.200"]],
  ["months have days", { startMs: 0, endMs: 149 * 86_400_000 }, ["0d", "30d"]],
])("%s", (_, range, expected) => {
  const labels = ticks(new TimeScale(range, 800)).map(({ label }) => label);
  expect(labels.slice(0, 2)).toEqual(expected);
});
