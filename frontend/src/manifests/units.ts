/**
 * Quantities and durations as they are written in manifests, read for previews only.
 * The server is the judge of what is valid; anything unreadable here is `undefined`.
 */
const DECIMAL: Record<string, number> = {
  n: -9,
  u: -6,
  m: -3,
  k: 3,
  M: 6,
  G: 9,
  T: 12,
  P: 15,
  E: 18,
};
const QUANTITY = /^\+?((?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)(?:([KMGTPE])i|([numkMGTPE]))?$/;

/** In whole units: cores, bytes, devices. */
export function parseQuantity(written: unknown): number | undefined {
  const [, number, binary, decimal] = QUANTITY.exec(String(written).trim()) ?? [];
  if (number === undefined) return undefined;
  if (binary) return Number(number) * 1024 ** ("KMGTPE".indexOf(binary) + 1);
  const exponent = DECIMAL[decimal ?? ""] ?? 0;
  return exponent < 0 ? Number(number) / 10 ** -exponent : Number(number) * 10 ** exponent;
}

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
