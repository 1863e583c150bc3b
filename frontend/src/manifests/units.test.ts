import { expect, test } from "vitest";
import { parseDurationMs, writeDuration } from "./units";

test.each([
  ["1h30m", 5_400_000],
  ["1d2s500ms", 86_402_500],
  ["0s", 0],
])("the duration %s is read and written back", (written, ms) => {
  expect([parseDurationMs(written), writeDuration(ms)]).toEqual([ms, written]);
});
