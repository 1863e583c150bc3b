import { Anchor, Code, CopyButton, Text } from "@mantine/core";

const COMMAND = "kubesim snapshot --out cluster.json";

/** How to get a file of a live cluster. It stands beside a drop zone, where it can be selected. */
export function SnapshotCommand() {
  return (
    <Text size="xs" c="dimmed">
      For a live cluster, run{" "}
      <Code fz="xs" style={{ userSelect: "all" }}>
        {COMMAND}
      </Code>{" "}
      and drop that file.{" "}
      <CopyButton value={COMMAND}>
        {({ copied, copy }) => (
          <Anchor component="button" type="button" inherit underline="always" onClick={copy}>
            {copied ? "Copied" : "Copy the command"}
          </Anchor>
        )}
      </CopyButton>
    </Text>
  );
}
