import { Button, Group, Modal, Stack, Text } from "@mantine/core";
import type { ReactNode } from "react";
import { useAction } from "../api/actions";
import { queryClient } from "../api/client";
import { ErrorAlert } from "./states";

interface Props {
  title: string;
  /** The button's label: "Delete", "Revoke". */
  verb: string;
  action: () => Promise<unknown>;
  onClose: () => void;
  children: ReactNode;
}

/** Asks before something that cannot be undone, does it, and refreshes what is on screen. */
export function Confirm({ title, verb, action, onClose, children }: Props) {
  const mutation = useAction({
    mutationFn: action,
    onSuccess: () => {
      onClose();
      void queryClient.invalidateQueries();
    },
  });
  return (
    <Modal opened onClose={onClose} title={title}>
      <Stack>
        <Text size="sm">{children}</Text>
        <ErrorAlert error={mutation.error} title="That did not work" />
        <Group justify="flex-end" gap="xs">
          <Button variant="default" onClick={onClose} data-autofocus>
            Keep it
          </Button>
          <Button color="red" loading={mutation.isPending} onClick={() => mutation.mutate()}>
            {verb}
          </Button>
        </Group>
      </Stack>
    </Modal>
  );
}
