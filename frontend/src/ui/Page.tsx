import { Group, Paper, Stack, Text, Title } from "@mantine/core";
import type { ReactNode } from "react";
import classes from "./Page.module.css";

interface PageProps {
  title: string;
  lead?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}

export function Page({ title, lead, actions, children }: PageProps) {
  return (
    <Frame title={title}>
      <Group justify="space-between" align="flex-start" mb={4}>
        <div className={classes.heading}>
          <Title order={1}>{title}</Title>
          {lead && (
            <Text c="dimmed" size="sm" mt={2} component="div">
              {lead}
            </Text>
          )}
        </div>
        {actions && (
          <Group gap="xs" maw="100%">
            {actions}
          </Group>
        )}
      </Group>
      {children}
    </Frame>
  );
}

/** A page that brings its own heading. */
export function Frame({ title, children }: { title: string; children: ReactNode }) {
  return (
    <Stack className={classes.page}>
      <title>{`${title} · kubesim`}</title>
      {children}
    </Stack>
  );
}

/** What is being edited, beside what follows from it. */
export function Columns({ aside, children }: { aside: ReactNode; children: ReactNode }) {
  return (
    <div className={classes.columns}>
      <Stack>{children}</Stack>
      <Stack className={classes.aside}>{aside}</Stack>
    </div>
  );
}

interface PanelProps {
  title: string;
  hint?: ReactNode;
  actions?: ReactNode;
  children?: ReactNode;
}

export function Panel({ title, hint, actions, children }: PanelProps) {
  return (
    <Paper withBorder p="md" component="section" aria-label={title}>
      <Stack gap="sm">
        <Group justify="space-between" align="flex-start" gap="xs">
          <div className={classes.heading}>
            <Title order={2}>{title}</Title>
            {hint && (
              <Text c="dimmed" size="xs">
                {hint}
              </Text>
            )}
          </div>
          {actions}
        </Group>
        {children}
      </Stack>
    </Paper>
  );
}

export function Figures({ figures }: { figures: [label: string, value: ReactNode][] }) {
  return (
    <dl className={classes.figures}>
      {figures.map(([label, value]) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}
