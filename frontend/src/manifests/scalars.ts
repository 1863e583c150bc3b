/**
 * Single values as the server and kubectl read them: YAML 1.1 in Go's manner, where `yes` is true,
 * `0400` is 256, and dates and `1:30` are strings. The server's half is `yaml_scalars.py`.
 */
export type Scalar = string | number | bigint | boolean | null;

const MEANINGS = { "y yes on true": true, "n no off false": false, "null ~": null };
const WORDS = new Map<string, Scalar>([["", null]]);
for (const [words, meaning] of Object.entries(MEANINGS)) {
  for (const word of words.split(" ")) {
    const title = word.replace(/^./, (first) => first.toUpperCase());
    for (const spelling of [word, title, word.toUpperCase()]) WORDS.set(spelling, meaning);
  }
}
const OCTAL = /^0[0-7]{1,20}$/;
const INTEGER = /^(0|[1-9]\d{0,18}|0x[\da-f]{1,16}|0o[0-7]+|0b[01]+)$/i;
const FLOAT = /^(\.\d+|\d+(\.\d*)?)(e[+-]?\d+)?$/i;

/** The value of an unquoted scalar. An integer that a number would round is a bigint. */
export function resolve(text: string): Scalar {
  const word = WORDS.get(text);
  if (word !== undefined) return word;
  if (!/^[\d+.-]/.test(text) || text.length > 100) return text;
  const signed = text.replaceAll("_", "");
  const digits = signed.replace(/^[+-]/, "");
  if (OCTAL.test(digits) || INTEGER.test(digits)) {
    const size = BigInt(OCTAL.test(digits) ? `0o${digits}` : digits);
    const whole = signed.startsWith("-") ? -size : size;
    return size > Number.MAX_SAFE_INTEGER && size < 2n ** 63n ? whole : Number(whole);
  }
  return FLOAT.test(digits) && Number.isFinite(Number(signed)) ? Number(signed) : text;
}

const RESOLVED_TAG = /^tag:yaml\.org,2002:(bool|float|int|null)$/;
const BASE64 = /^([A-Za-z\d+/]{4})*([A-Za-z\d+/]{2}==|[A-Za-z\d+/]{3}=)?$/;

/** The value of a scalar with a tag, or undefined for a `!!binary` that is not base64. */
export function tagged(tag: string, text: string): Scalar | undefined {
  if (tag !== "tag:yaml.org,2002:binary") return RESOLVED_TAG.test(tag) ? resolve(text) : text;
  const digits = text.replace(/[\r\n]/g, "");
  if (!BASE64.test(digits)) return undefined;
  const bytes = Uint8Array.from(atob(digits), (letter) => letter.charCodeAt(0));
  return new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytes);
}

/** Inside brackets, and in JSON, more has to be quoted than on a line of its own. */
export type Context = "block" | "flow" | "json";

const PLAIN = /^[\p{L}\p{N}_/]([\p{L}\p{N}_/.@=+%*()!-]|[ :](?=[\p{L}\p{N}_/]))*$/u;
// Strings to us, but dates and base-60 numbers to other tools that may read the same file.
const MISREAD_ELSEWHERE = /^(\d{4}-\d\d?-\d\d?($|[Tt ])|[\d_]+(:[0-5]?\d)+(\.\d*)?$|0x|\d+e\d)/;
const UNPRINTABLE = /[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g;

export function quote(text: string): string {
  const escaped = (letter: string) => `\\u${letter.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(text).replace(UNPRINTABLE, escaped);
}

export function writeScalar(value: unknown, context: Context): string {
  if (typeof value !== "string") return String(value);
  const plain =
    (context === "block" || (context === "flow" && !value.includes(":"))) &&
    PLAIN.test(value) &&
    !MISREAD_ELSEWHERE.test(value) &&
    resolve(value) === value;
  return plain ? value : quote(value);
}

/** Whether the text has nothing in it that only an escape could write. */
export const isPrintable = (text: string) => quote(text) === `"${text.replace(/["\\]/g, "\\$&")}"`;
