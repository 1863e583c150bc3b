import { ActionIcon, Badge, Paper, Stack, Text, Tooltip, UnstyledButton } from "@mantine/core";
import { ChevronRight, Code, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { plural } from "../../lib/format";
import type { Field } from "../../manifests/field";
import { ProblemList } from "../../ui/states";
import classes from "./ManifestCard.module.css";

interface Props {
  field: Field;
  summary?: string;
  startOpen?: boolean;
  onShowYaml?: (line: number) => void;
  /** The form. A kind that has none is edited as YAML. */
  children?: ReactNode;
}

/** One manifest: a line that sums it up, and its form beneath. */
export function ManifestCard({ field, summary, startOpen = false, onShowYaml, children }: Props) {
  const [open, setOpen] = useState(startOpen);
  const { kind, name, firstLine } = field.manifest;
  const label = `${kind} ${name}`.trim();
  const { problems } = field;
  return (
    <Paper withBorder component="section" aria-label={label}>
      <div className={classes.head}>
        <UnstyledButton
          className={classes.toggle}
          aria-expanded={open}
          onClick={() => setOpen(!open)}
        >
          <ChevronRight size={16} />
          <Text size="sm" fw={600} truncate flex="none" maw="45%">
            {name || kind}
          </Text>
          {name && (
            <Badge color="gray" flex="none">
              {kind || "No kind"}
            </Badge>
          )}
          <Text size="xs" c="dimmed" truncate>
            {summary}
          </Text>
          {problems.length > 0 && (
            <Badge color="red" ml="auto" flex="none">
              {plural(problems.length, "problem")}
            </Badge>
          )}
        </UnstyledButton>
        {onShowYaml && (
          <IconButton tip="Show in YAML" about={label} onClick={() => onShowYaml(firstLine)}>
            <Code size={15} />
          </IconButton>
        )}
        <IconButton tip="Remove" about={label} onClick={() => field.remove()}>
          <Trash2 size={15} />
        </IconButton>
      </div>
      {open && (
        <Stack gap={10} className={classes.body}>
          {children ?? (
            <>
              <Text size="sm" c="dimmed">
                There is no form for this kind. It is kept as written; edit it in the YAML view.
              </Text>
              <ProblemList problems={problems} />
            </>
          )}
        </Stack>
      )}
    </Paper>
  );
}

function IconButton(props: {
  tip: string;
  about: string;
  onClick: () => void;
  children: ReactNode;
}) {
  const { tip, about, ...button } = props;
  return (
    <Tooltip label={tip}>
      <ActionIcon variant="subtle" color="gray" aria-label={`${tip}: ${about}`} {...button} />
    </Tooltip>
  );
}
