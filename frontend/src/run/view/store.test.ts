import { expect, test } from "vitest";
import { contains } from "./range";
import { readView } from "./state";
import { ViewStore } from "./store";

function storeOf(endMs: number, { live = false, query = "" } = {}) {
  const store = new ViewStore(readView(query));
  store.setExtent({ endMs, untilMs: null, live });
  return store;
}

test("playing from the end starts again, and stops at the end", () => {
  const store = storeOf(60_000, { query: "speed=10" });
  store.togglePlaying();
  store.advance(1000);
  expect([store.playing, store.playheadMs]).toEqual([true, 10_000]);
  store.advance(9000);
  expect([store.playing, store.playheadMs]).toEqual([false, 60_000]);
});

test("playback that catches up with a live run waits for more", () => {
  const store = storeOf(1000, { live: true, query: "speed=10" });
  store.play(0);
  store.advance(5000);
  store.setExtent({ endMs: 90_000, untilMs: null, live: true });
  store.advance(100);
  expect([store.playing, store.playheadMs]).toEqual([true, 2000]);
});

test("left to itself, any run plays in half a minute or a little less", () => {
  for (const endMs of [90_000, 3_600_000, 149 * 86_400_000, 3650 * 86_400_000]) {
    const realSeconds = endMs / storeOf(endMs).speed / 1000;
    expect(realSeconds).toBeGreaterThan(5);
    expect(realSeconds).toBeLessThanOrEqual(30);
  }
});

test("a zoomed view follows a live run until it is panned away", () => {
  const store = storeOf(100_000, { live: true });
  store.zoom(0.1);
  store.setExtent({ endMs: 500_000, untilMs: null, live: true });
  expect(store.following && contains(store.range, 500_000)).toBe(true);

  store.pan(-2);
  store.setExtent({ endMs: 900_000, untilMs: null, live: true });
  expect([store.following, store.playheadMs]).toEqual([false, 500_000]);
});

test("playback turns the page, unless the user is looking elsewhere", () => {
  const watching = storeOf(100_000, { query: "range=0-10000&at=9000&speed=1" });
  const elsewhere = storeOf(100_000, { query: "range=50000-60000&at=9000&speed=1" });
  for (const store of [watching, elsewhere]) store.advance(2000);
  expect([watching.range.startMs, elsewhere.range.startMs]).toEqual([10_000, 50_000]);
});

test("zooming all the way out shows the whole run again", () => {
  const store = storeOf(100_000, { query: "range=0-10000" });
  store.zoom(50);
  expect(store.view.range).toBeNull();
});

test("a run of no length still has an axis", () => {
  expect(storeOf(0).range.endMs).toBeGreaterThan(0);
});

test("brackets brush from the playhead, in either order", () => {
  const store = storeOf(100_000, { query: "at=70000" });
  store.brushEdge("startMs");
  expect(store.view.brush).toEqual({ startMs: 70_000, endMs: 100_000 });
  store.seek(20_000);
  store.brushEdge("endMs");
  expect(store.view.brush).toEqual({ startMs: 20_000, endMs: 70_000 });
});

test("a table goes back to its first page when it lists something else", () => {
  const store = storeOf(1000, { query: "tab=pods&page=3" });
  store.set({ search: "", atMs: 5 });
  expect(store.view.tablePage).toBe(3);
  store.set({ search: "web" });
  expect(store.view.tablePage).toBe(1);
});
