import { Alert, Box, Button, Group, Text } from "@mantine/core";
import { structuredPatch } from "diff";
import { GitCompareArrows } from "lucide-react";
import { useMemo } from "react";
import type { Saved } from "../api/saved";
import type { Content } from "./drafts";
import type { Draft } from "./useDraft";
import type { Saving } from "./useSave";

const MOST_LINES = 400;
const COLORS: Record<string, string> = { "+": "var(--good)", "-": "var(--bad)" };

export function Conflict({ saved, draft, saving }: { saved: Saved; draft: Draft; saving: Saving }) {
  const { base } = draft.design;
  return (
    <Alert
      color="yellow"
      icon={<GitCompareArrows size={18} />}
      title="Someone saved another version while you were editing"
      styles={{ body: { minWidth: 0 } }}
    >
      Your draft is still here, and is not saved yet.{" "}
      {base ? "This is what they changed:" : "This is how theirs differs from it:"}
      <Changes from={base ?? draft.design} to={saved} />
      <Group gap="xs" mt="xs" data-edits>
        <Button size="xs" variant="default" onClick={() => saving.save({ copy: true })}>
          Save mine as a copy
        </Button>
        <Button size="xs" variant="default" onClick={() => saving.save({ overwrite: true })}>
          Replace theirs with mine
        </Button>
        <Button size="xs" variant="default" onClick={draft.discard}>
          Discard mine and show theirs
        </Button>
      </Group>
    </Alert>
  );
}

function Changes({ from, to }: { from: Content; to: Saved }) {
  const lines = useMemo(() => {
    if (to.manifests == null) return undefined;
    const options = { context: 2, maxEditLength: MOST_LINES, stripTrailingCr: true };
    return structuredPatch("", "", from.text, to.manifests, "", "", options)?.hunks.flatMap(
      ({ newStart, lines }) => [`Line ${newStart}`, ...lines.filter((each) => each[0] !== "\\")],
    );
  }, [from.text, to.manifests]);
  return (
    <Box
      role="region"
      aria-label="Their changes"
      tabIndex={0}
      mt="xs"
      p="xs"
      mah={240}
      bg="var(--surface)"
      style={{ overflowY: "auto", overflowWrap: "anywhere", borderRadius: 6 }}
    >
      {from.name !== to.name && <Text size="sm">The name is now “{to.name}”.</Text>}
      {!lines && <Text size="sm">Too much of the text differs to be shown here.</Text>}
      {lines?.length === 0 && <Text size="sm">The text is the same.</Text>}
      {lines?.map((line, index) => (
        <Text
          // biome-ignore lint/suspicious/noArrayIndexKey: lines repeat, and have no state
          key={index}
          size="xs"
          ff="monospace"
          c={COLORS[line[0] ?? ""] ?? "dimmed"}
          style={{ whiteSpace: "pre-wrap" }}
        >
          {line}
        </Text>
      ))}
    </Box>
  );
}
