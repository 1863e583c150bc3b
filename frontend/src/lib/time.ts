import { parseDurationMs, writeDuration } from "../manifests/units";

const CLOCK = /^(?:(\d+) ?d )?(\d+):([0-5]\d):([0-5]\d(?:\.\d+)?)$/;

export const TIME_HINT = "Write it as 90s, 1h30m or 01:30:00";

/**
 * A time that was typed, as the duration that the server reads. It may also be written as the
 * pages show times: "1d 00:10:00" or "5 min 30 s". Undefined if it is no time, or if it could be
 * two, as "10:00" could.
 */
export function readTime(typed: string): string | undefined {
  const text = typed.trim();
  const [, days = 0, hours, minutes, seconds] = CLOCK.exec(text) ?? [];
  const duration = hours
    ? writeDuration(parseDurationMs(`${days}d${hours}h${minutes}m${seconds}s`) ?? 0)
    : text.replace(/(\d) *(ms|min|[dhms]) */g, "$1$2").replace("min", "m");
  return parseDurationMs(duration) === undefined ? undefined : duration;
}

/** Empty counts too: it means the default. */
export const isTime = (typed: string) => !typed.trim() || readTime(typed) !== undefined;
