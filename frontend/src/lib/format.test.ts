import { expect, test } from "vitest";
import { formatClock, formatDuration, formatMoney, formatPercent } from "./format";

test.each([
  ["an unknown figure is not zero", formatMoney(null), "Not provided"],
  ["a small price keeps its cents", formatMoney(0.4), "$0.40"],
  ["nearly all is not all", formatPercent(0.9991), "99.91%"],
  ["a duration rounds up into the next unit", formatDuration(59_990), "1 min"],
  ["a duration has two units at most", formatDuration(90_061_000), "1 d 1 h"],
  ["a clock shows days", formatClock(90_061_000), "1d 01:01:01"],
])("%s", (_, written, expected) => {
  expect(written).toBe(expected);
});
