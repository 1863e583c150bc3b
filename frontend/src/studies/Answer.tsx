import { Paper, Stack, Text } from "@mantine/core";
import type { ReactNode } from "react";
import { Finding } from "../designer/Checks";

interface Props {
  /** The first sentence of each is its headline. */
  paragraphs: string[];
  warnings?: string[];
  children?: ReactNode;
}

/** What a page of figures comes to, in words, before the figures. */
export function Answer({ paragraphs, warnings = [], children }: Props) {
  return (
    <Paper
      withBorder
      p="lg"
      component="section"
      aria-label="Answer"
      bg="color-mix(in srgb, var(--accent) 6%, var(--surface))"
    >
      <Stack gap="sm">
        <Stack gap="sm" aria-live="polite" maw={1040}>
          {paragraphs.map((paragraph) => {
            const [headline, ...details] = paragraph.split(/(?<=\.) (?=[A-Z\d])/);
            return (
              <div key={paragraph}>
                <Text fz={paragraphs.length > 1 ? 16 : 19} fw={600} lh={1.35}>
                  {headline}
                </Text>
                <Text mt={4}>{details.join(" ")}</Text>
              </div>
            );
          })}
        </Stack>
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
