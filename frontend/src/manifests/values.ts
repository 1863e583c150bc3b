/** Reading parsed YAML whose shape is whatever the user typed. */
export type Path = readonly (string | number)[];

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function dig(value: unknown, ...path: Path): unknown {
  return path.reduce<unknown>(
    (inside, key) =>
      typeof inside === "object" && inside !== null && Object.hasOwn(inside, key)
        ? (inside as Record<string, unknown>)[key]
        : undefined,
    value,
  );
}

export const asRecord = (value: unknown) => (isRecord(value) ? value : {});
export const asList = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
export const asText = (value: unknown) =>
  value == null || typeof value === "object" ? "" : String(value);

export function asNumber(value: unknown, otherwise: number): number {
  return typeof value === "number" && Number.isFinite(value) ? value : otherwise;
}

/** `base`, or `base-2`, `base-3`... if that is taken. */
export function unusedName(base: string, taken: readonly string[]): string {
  let name = base;
  for (let suffix = 2; taken.includes(name); suffix++) name = `${base}-${suffix}`;
  return name;
}

/** A key whose value is undefined is as good as absent. */
export const entriesOf = (record: Record<string, unknown>) =>
  Object.entries(record).filter(([, value]) => value !== undefined);

export function isSame(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (Array.isArray(a) && Array.isArray(b)) {
    return a.length === b.length && a.every((each, index) => isSame(each, b[index]));
  }
  if (!isRecord(a) || !isRecord(b)) return false;
  const entries = entriesOf(a);
  return (
    entries.length === entriesOf(b).length &&
    entries.every(([key, each]) => isSame(each, dig(b, key)))
  );
}

/** A copy with one field set, or removed if `value` is undefined. Missing parents are made. */
export function withValue(whole: unknown, path: Path, value: unknown, inserted = false): unknown {
  const [step, ...rest] = path;
  if (step === undefined) return value;
  const inner = withValue(dig(whole, step), rest, value, inserted);
  if (typeof step === "string") {
    return Object.fromEntries(entriesOf({ ...asRecord(whole), [step]: inner }));
  }
  const replaced = inserted && rest.length === 0 ? 0 : 1;
  return asList(whole).toSpliced(step, replaced, ...(inner === undefined ? [] : [inner]));
}
