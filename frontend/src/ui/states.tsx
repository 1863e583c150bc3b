import { Alert, Button, Center, Code, Loader, Stack, Text, ThemeIcon } from "@mantine/core";
import { CircleAlert, Inbox, type LucideIcon, SearchX, Unplug } from "lucide-react";
import type { ReactNode } from "react";
import { ApiError, type Problem } from "../api/client";
import { signIn } from "../api/connection";

interface EmptyProps {
  title: string;
  icon?: LucideIcon;
  children?: ReactNode;
  actions?: ReactNode;
}

export function EmptyState({ title, icon: Icon = Inbox, children, actions }: EmptyProps) {
  return (
    <Stack align="center" gap={6} py={40} px="md" ta="center">
      <ThemeIcon variant="light" color="gray" size={40} radius="xl" mb={4}>
        <Icon size={20} />
      </ThemeIcon>
      <Text fw={600}>{title}</Text>
      <Text c="dimmed" size="sm" maw={460} component="div">
        {children}
      </Text>
      {actions && (
        <Center mt="xs" style={{ gap: 8, flexWrap: "wrap" }}>
          {actions}
        </Center>
      )}
    </Stack>
  );
}

export function Loading({ label = "Loading" }: { label?: string }) {
  return (
    <Center py={48} role="status" style={{ gap: 10 }}>
      <Loader size="xs" />
      <Text c="dimmed" size="sm">
        {label}
      </Text>
    </Center>
  );
}

/** Stands in for something that could not be loaded. */
export function ErrorState({ error, onRetry }: { error: Error; onRetry?: () => void }) {
  const code = error instanceof ApiError ? error.code : undefined;
  if (code === 404) {
    return (
      <EmptyState icon={SearchX} title="Not found">
        {error.message}
      </EmptyState>
    );
  }
  const [label, action] = code === 401 ? ["Sign in", signIn] : ["Try again", onRetry];
  return (
    <div role="alert">
      <EmptyState
        icon={code === 0 ? Unplug : CircleAlert}
        title={code === 401 ? "You are signed out" : "This could not be loaded"}
        actions={
          action && (
            <Button variant="default" onClick={() => action()}>
              {label}
            </Button>
          )
        }
      >
        {error.message}
      </EmptyState>
    </div>
  );
}

export function ProblemList({ problems }: { problems: Problem[] }) {
  return (
    <Stack
      component="ul"
      gap={4}
      m={0}
      p={0}
      style={{ listStyle: "none", overflowWrap: "anywhere" }}
    >
      {problems.map(({ file, line, field, message }) => {
        const place = [file, line && `line ${line}`].filter(Boolean).join(", ");
        return (
          <Text component="li" size="sm" key={`${place} ${field} ${message}`}>
            {place && <b>{place}: </b>}
            {field && <Code>{field}</Code>} {message}
          </Text>
        );
      })}
    </Stack>
  );
}

/** Says why an action failed, with every problem that the server found. Nothing without an error. */
export function ErrorAlert({ error, title }: { error: Error | null; title: string }) {
  if (!error) return null;
  const problems = error instanceof ApiError ? error.problems : [];
  return (
    <Alert color="red" title={title} icon={<CircleAlert size={18} />}>
      {problems.length ? <ProblemList problems={problems} /> : error.message}
      {error instanceof ApiError && error.code === 401 && (
        <Button size="compact-xs" ml="xs" onClick={signIn}>
          Sign in
        </Button>
      )}
    </Alert>
  );
}
