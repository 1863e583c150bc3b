import { Paper, Stack, Text } from "@mantine/core";
import type { ReactNode } from "react";
import { Finding } from "../designer/Checks";

interface Props {
  sentence: string;
  warnings?: string[];
  children?: ReactNode;
}

/** What a page of figures comes to, in words, before the figures. */
export function Answer({ sentence, warnings = [], children }: Props) {
  return (
    <Paper
      withBorder
      p="lg"
      component="section"
      aria-label="Answer"
      bg="color-mix(in srgb, var(--accent) 6%, var(--surface))"
    >
      <Stack gap="sm">
        <Text fz={sentence.length > 240 ? 15 : 18} fw={560} lh={1.4} maw={1040} aria-live="polite">
          {sentence}
        </Text>
        {children}
        {warnings.length > 0 && (
          <Finding look="warning" title="Bear in mind">
            {warnings.map((warning) => (
              <div key={warning}>{warning}</div>
            ))}
          </Finding>
        )}
      </Stack>
    </Paper>
  );
}
