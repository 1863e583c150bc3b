import { Anchor, Group, Loader, ScrollArea, Stack, Text } from "@mantine/core";
import { CircleAlert, CircleCheck, Info, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import type { Problem, Schemas } from "../api/client";
import type { LivePreview } from "../api/preview";
import { plural } from "../lib/format";
import { Panel } from "../ui/Page";
import { TYPED_TEXT } from "./useFields";
import { notesOn } from "./verdict";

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
  const notes = data?.valid && !error ? notesOn(data) : [];
  const warnings = error ? [] : (data?.warnings ?? []);
  const isLeftOut = ({ message }: Problem) => data?.description?.not_simulated.includes(message);
  const places = (look: "bad" | "warning", title: string, problems: Problem[]) =>
    problems.length > 0 && (
      <Finding look={look} title={title}>
        {problems.map((problem) => (
          <ProblemLine key={JSON.stringify(problem)} {...problem} onShowLine={onShowLine} />
        ))}
      </Finding>
    );
  return (
    <Panel title="Checks" actions={checking && <Loader size={14} mt={4} aria-hidden />}>
      <ScrollArea.Autosize
        mah="38vh"
        type="auto"
        offsetScrollbars="present"
        viewportProps={{ tabIndex: 0 }}
      >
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
          {data && places("bad", plural(data.problems.length, "problem"), data.problems)}
          {places(
            "warning",
            "Worth knowing",
            warnings.filter((each) => !isLeftOut(each)),
          )}
          {places("warning", "Not simulated", warnings.filter(isLeftOut))}
          {notes.map(({ look, title, lines }) =>
            // The last answer was about another text, so its tick says nothing of this one.
            look === "good" && checking ? (
              <Finding key={title} look="info" title="Checking…" />
            ) : (
              <Finding key={title} look={look} title={title}>
                {lines.map((line) => (
                  <div key={line}>{line}</div>
                ))}
              </Finding>
            ),
          )}
        </Stack>
      </ScrollArea.Autosize>
    </Panel>
  );
}

/** The warnings of a saved input, which have no place in a text. */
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
  const inOwnText = line && !onShowLine ? `Line ${line}` : "";
  const place = typed ? inOwnText : [file, line].filter(Boolean).join(":");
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
