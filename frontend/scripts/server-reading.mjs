// For tests: YAML texts as the server's own reader sees them.
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("../../", import.meta.url));
const python = existsSync(`${root}.venv`) ? `${root}.venv/bin/python` : "python3";

export function readOnServer(texts) {
  const output = execFileSync(python, ["-m", "tests.support.read_yaml"], {
    cwd: root,
    input: JSON.stringify(texts),
    encoding: "utf8",
    maxBuffer: 64 * 2 ** 20,
  });
  return JSON.parse(output, (_, value) => (value?.$bigint ? BigInt(value.$bigint) : value));
}
