import { Group, Text, ThemeIcon } from "@mantine/core";
import { Dropzone } from "@mantine/dropzone";
import { FileUp } from "lucide-react";
import type { ReactNode, RefObject } from "react";

interface Props {
  title: string;
  children: ReactNode;
  onFiles: (files: File[]) => void;
  /** Is given a function that opens the file chooser. */
  openRef?: RefObject<(() => void) | null>;
}

export function FileDrop({ title, children, onFiles, openRef }: Props) {
  return (
    <Dropzone
      onDrop={onFiles}
      openRef={openRef}
      radius={8}
      useFsAccessApi={false}
      inputProps={{ "aria-label": title }}
    >
      <Group wrap="nowrap" gap="md">
        <ThemeIcon variant="light" size={40} radius="md">
          <FileUp size={20} />
        </ThemeIcon>
        <div>
          <Text size="sm" fw={600}>
            {title}
          </Text>
          <Text size="xs" c="dimmed" mt={2}>
            {children}
          </Text>
        </div>
      </Group>
    </Dropzone>
  );
}
