import { Alert, Button, Group, Stack, Text } from "@mantine/core";
import { FilePen } from "lucide-react";
import { useState } from "react";
import { formatAgo } from "../lib/format";
import { Confirm } from "../ui/Confirm";
import { removeDraft, type StoredDraft } from "./drafts";

interface Props {
  title: string;
  account: string;
  drafts: StoredDraft[];
  onOpen: (draft: StoredDraft) => void;
}

export function DraftList({ title, account, drafts, onOpen }: Props) {
  const [discarding, setDiscarding] = useState<StoredDraft>();
  if (drafts.length === 0) return null;
  return (
    <Alert color="gray" role="region" icon={<FilePen size={18} />} title={title}>
      <Stack gap={6}>
        {drafts.map((draft) => (
          <Group key={draft.id} gap="xs">
            <Text size="sm" style={{ overflowWrap: "anywhere" }}>
              <b>{draft.name || "No name"}</b>, changed {formatAgo(draft.changedAt)}
            </Text>
            <Button size="compact-xs" variant="default" onClick={() => onOpen(draft)}>
              Open the draft
            </Button>
            <Button size="compact-xs" variant="default" onClick={() => setDiscarding(draft)}>
              Discard it
            </Button>
          </Group>
        ))}
      </Stack>
      {discarding && (
        <Confirm
          title="Discard this draft?"
          verb="Discard"
          onClose={() => setDiscarding(undefined)}
          action={async () => removeDraft(account, discarding.id)}
        >
          The unsaved changes to “{discarding.name}” go for good.
        </Confirm>
      )}
    </Alert>
  );
}
