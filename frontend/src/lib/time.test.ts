import { expect, test } from "vitest";
import { parseDurationMs } from "../manifests/units";
import { formatClock, formatDuration } from "./format";
import { readTime } from "./time";

test.each([
  ["00:10:00", "10m"],
  [" 1:02:03 ", "1h2m3s"],
  ["36:00:00", "1d12h"],
  ["1h 30m", "1h30m"],
  ["90s", "90s"],
  ["90", "90"],
  // An input for amounts reads its text as a time too, and these are millicores.
  ["1500 m", "1500m"],
  ["10:00", undefined],
  ["00:61:00", undefined],
  ["1 0s", undefined],
  ["5 months", undefined],
  ["", undefined],
])("%j is read as %j", (typed, expected) => {
  expect(readTime(typed)).toBe(expected);
});

test.each([0, 12_000, 330_000, 7_200_000, 100_800_000])("%i ms is read back as shown", (ms) => {
  for (const shown of [formatClock(ms), formatDuration(ms)]) {
    expect(parseDurationMs(readTime(shown))).toBe(ms);
  }
});
