import { afterEach, expect, test, vi } from "vitest";
import { LatestLoader } from "./latest";
import { Pacer } from "./pacer";

afterEach(() => void vi.useRealTimers());

test("a pacer takes the first value at once, and the last once the server has answered", () => {
  vi.useFakeTimers();
  let busy = true;
  const taken: number[] = [];
  const pacer = new Pacer(0, () => busy, 2);
  pacer.subscribe(() => taken.push(pacer.value));

  for (const value of [1, 2, 3]) pacer.want(value);
  vi.advanceTimersByTime(900);
  busy = false;
  vi.advanceTimersByTime(1700);
  expect(taken).toEqual([1]);

  vi.advanceTimersByTime(300);
  expect(taken).toEqual([1, 3]);
});

test("a loader skips the wishes that were replaced while it was busy", async () => {
  const asked: string[] = [];
  const loader = new LatestLoader(
    async (request: string) => asked.push(request) && request,
    () => {},
  );
  for (const request of ["a", "b", "c", "c"]) loader.want(request, request);
  await vi.waitUntil(() => !loader.busy);
  expect([asked, loader.answer]).toEqual([["a", "c"], "c"]);
});

test("a loader keeps its last answer through a failure", async () => {
  let up = true;
  const loader = new LatestLoader(
    async (request: string) => (up ? request : Promise.reject(new Error("down"))),
    () => {},
  );
  loader.want("a", "a");
  up = false;
  loader.want("b", "b");
  await vi.waitUntil(() => !loader.busy);
  expect([loader.answer, loader.error?.message]).toEqual(["a", "down"]);

  up = true;
  loader.retry();
  await vi.waitUntil(() => !loader.busy);
  expect([loader.answer, loader.error]).toEqual(["b", null]);
});
