import { Anchor, Group, Loader, ScrollArea, Stack, Text } from "@mantine/core";
import { CircleAlert, CircleCheck, Info, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import type { Problem, Schemas } from "../api/client";
import type { LivePreview } from "../api/preview";
import { plural } from "../lib/format";
import { Panel } from "../ui/Page";
import { TYPED_TEXT } from "./useFields";

const LOOKS = {
  good: <CircleCheck size={16} color="var(--good)" />,
  info: <Info size={16} color="var(--mantine-color-dimmed)" />,
  warning: <TriangleAlert size={16} color="var(--warning)" />,
  bad: <CircleAlert size={16} color="var(--bad)" />,
};

export function Finding(props: { look: keyof typeof LOOKS; title: string; children?: ReactNode }) {
  return (
    <Group gap={8} wrap="nowrap" align="flex-start">
      <div style={{ display: "flex", paddingTop: 2 }}>{LOOKS[props.look]}</div>
      <Stack gap={4} miw={0} fz="xs" style={{ overflowWrap: "anywhere" }}>
        <Text size="sm" fw={560}>
          {props.title}
        </Text>
        {props.children}
      </Stack>
    </Group>
  );
}

interface Props {
  preview: LivePreview;
  /** What to say when there is nothing to check yet. */
  idle: string;
  onShowLine?: (line: number) => void;
}

/** All that the server has to say of an input before it runs. */
export function Checks({ preview: { data, error, checking }, idle, onShowLine }: Props) {
  const unfit = data?.unfit ?? [];
  return (
    <Panel title="Checks" actions={checking && <Loader size={14} mt={4} aria-hidden />}>
      <ScrollArea.Autosize mah="38vh" type="auto" viewportProps={{ tabIndex: 0 }}>
        <Stack gap="sm" aria-live="polite" aria-busy={checking}>
          {error && (
            <Finding look="bad" title="Could not be checked">
              {error.message}
            </Finding>
          )}
          {!data && !error && (
            <Text size="sm" c="dimmed">
              {checking ? "Checking…" : idle}
            </Text>
          )}
          {data?.too_large && (
            <Finding look="info" title="Too large to check here">
              A worker reads it after you save or launch it, and reports any problems then.
            </Finding>
          )}
          {data && data.problems.length > 0 && (
            <Finding look="bad" title={plural(data.problems.length, "problem")}>
              {data.problems.map((problem) => (
                <ProblemLine key={JSON.stringify(problem)} {...problem} onShowLine={onShowLine} />
              ))}
            </Finding>
          )}
          {data?.valid && unfit.length === 0 && <Finding look="good" title="No problems found" />}
          {unfit.length > 0 && (
            <Finding look="warning" title="Pods that would never start">
              {unfit.map(({ object, message }) => (
                <div key={object}>
                  <b>{object}</b>: {message}
                </div>
              ))}
            </Finding>
          )}
          <Caveats description={data?.description} />
        </Stack>
      </ScrollArea.Autosize>
    </Panel>
  );
}

export function Caveats({ description }: { description?: Schemas["Description"] | null }) {
  const lists = {
    "Not simulated": description?.not_simulated,
    "Worth knowing": description?.warnings,
  };
  return Object.entries(lists).map(
    ([title, notes = []]) =>
      notes.length > 0 && (
        <Finding key={title} look="warning" title={title}>
          {notes.map((note) => (
            <div key={note}>{note}</div>
          ))}
        </Finding>
      ),
  );
}

function ProblemLine({
  file,
  line,
  field,
  message,
  onShowLine,
}: Problem & Pick<Props, "onShowLine">) {
  const typed = file === TYPED_TEXT;
  const place = typed ? "" : [file, line].filter(Boolean).join(":");
  return (
    <div>
      {typed && line && onShowLine && (
        <Anchor
          component="button"
          inherit
          underline="always"
          mr={6}
          onClick={() => onShowLine(line)}
        >
          Line {line}
        </Anchor>
      )}
      <Text span inherit c="dimmed">
        {[place, field].filter(Boolean).join(" ")}
      </Text>
      <div>{message}</div>
    </div>
  );
}
