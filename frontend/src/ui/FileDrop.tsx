import { Group, Text, ThemeIcon } from "@mantine/core";
import { Dropzone } from "@mantine/dropzone";
import { FileUp } from "lucide-react";
import type { ReactNode } from "react";

interface Props {
  title: string;
  children: ReactNode;
  onFiles: (files: File[]) => void;
  loading?: boolean;
}

export function FileDrop({ title, children, onFiles, loading }: Props) {
  return (
    <Dropzone
      onDrop={onFiles}
      loading={loading}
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
