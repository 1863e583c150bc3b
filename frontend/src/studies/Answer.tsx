import { Paper, Stack, Text } from "@mantine/core";
import type { ReactNode } from "react";

/** What a page of figures comes to, in words, before the figures. */
export function Answer({ sentences, children }: { sentences: string[]; children?: ReactNode }) {
  return (
    <Paper
      withBorder
      p="lg"
      component="section"
      aria-label="Answer"
      bg="color-mix(in srgb, var(--accent) 6%, var(--surface))"
    >
      <Stack gap="xs" aria-live="polite">
        {sentences.map((sentence) => (
          <Text key={sentence} fz={sentences.length > 2 ? 15 : 18} fw={560} lh={1.4} maw={1000}>
            {sentence}
          </Text>
        ))}
        {children}
      </Stack>
    </Paper>
  );
}
