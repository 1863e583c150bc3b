/** Durations as manifests write them. The server judges them; here a bad one is `undefined`. */
const UNITS_MS = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000, ms: 1 };
const DURATION_PART = /(\d+\.?\d*|\.\d+)(ms|[dhms])/g;

export function parseDurationMs(written: unknown): number | undefined {
  const text = String(written).trim();
  if (/^(\d+\.?\d*|\.\d+)$/.test(text)) return Number(text) * 1000;
  if (text === "" || text.replace(DURATION_PART, "") !== "") return undefined;
  return [...text.matchAll(DURATION_PART)].reduce(
    (sum, [, count, unit]) => sum + Number(count) * UNITS_MS[unit as keyof typeof UNITS_MS],
    0,
  );
}

/** The shortest spelling that `parseDurationMs` reads back: "1h30m". */
export function writeDuration(ms: number): string {
  let left = Math.round(ms);
  let text = "";
  for (const [unit, size] of Object.entries(UNITS_MS)) {
    if (left >= size) text += `${Math.floor(left / size)}${unit}`;
    left %= size;
  }
  return text || "0s";
}
