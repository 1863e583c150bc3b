import { Anchor, Button, Group, Menu, NumberInput, Pill, Select, Stack, Text } from "@mantine/core";
import { useMutation, useQuery } from "@tanstack/react-query";
import { Lightbulb, PencilRuler } from "lucide-react";
import { Link } from "wouter";
import { queryClient } from "../api/client";
import { preview } from "../api/preview";
import { examplesQuery, useCanEdit } from "../api/queries";
import { type SavedKind, save } from "../api/saved";
import { Contents } from "../designer/Contents";
import { belongsToCluster } from "../designer/cluster/ClusterForm";
import { describeMachine, GENERAL, MACHINES } from "../designer/cluster/machines";
import { Row } from "../designer/forms/inputs";
import { formatBytes } from "../lib/format";
import { joinTexts, partition } from "../manifests/text";
import { unusedName } from "../manifests/values";
import { FileDrop } from "../ui/FileDrop";
import { Panel } from "../ui/Page";
import { ErrorAlert } from "../ui/states";
import { type Input, NONE, QUICK_POOL } from "./useInput";

const PILLS_SHOWN = 12;

export function InputPicker({ input }: { input: Input }) {
  const { files, setFiles, exampleName, broughtPreview } = input;
  const brought = files.length > 0 || exampleName !== "";
  const none = brought ? `Only what is in the ${files.length ? "files" : "example"}` : "None";
  const description = broughtPreview.data?.description;
  const identity = (file: File) => `${file.name} ${file.size} ${file.lastModified}`;
  // Dropping a file again, as after fixing it, replaces it.
  const addFiles = (added: File[]) =>
    setFiles([...files.filter((old) => !added.some(({ name }) => name === old.name)), ...added]);
  return (
    <Panel
      title="What to simulate"
      hint={input.example?.description ?? "Saved designs and dropped files are used together."}
    >
      <Row columns="1fr 1fr">
        <Stack gap={10}>
          <SavedSelect
            kind="clusters"
            label="Cluster"
            choice={input.cluster}
            others={[
              { value: QUICK_POOL, label: "One pool of machines" },
              { value: NONE, label: none },
            ]}
          />
          {input.cluster.value === QUICK_POOL && <QuickPool input={input} />}
        </Stack>
        <SavedSelect
          kind="workloads"
          label="Workload"
          choice={input.workload}
          others={[{ value: NONE, label: none }]}
        />
      </Row>
      <FileDrop title="Drop files here, or browse" onFiles={addFiles}>
        Manifests, a cluster dump or a trace. Secrets are cut out and never stored.
      </FileDrop>
      {!brought && <ExampleMenu input={input} />}
      {brought && (
        <Group gap={6}>
          {exampleName && (
            <Source label={`Example: ${exampleName}`} onRemove={() => input.setExample(null)} />
          )}
          {files.length > PILLS_SHOWN ? (
            <Source label={`${files.length} files`} onRemove={() => setFiles([])} />
          ) : (
            files.map((file) => (
              <Source
                key={identity(file)}
                label={`${file.name} (${formatBytes(file.size)})`}
                onRemove={() => setFiles(files.filter((other) => other !== file))}
              />
            ))
          )}
        </Group>
      )}
      {description && <Contents description={description} />}
      {description && <SaveAsDesigns input={input} />}
    </Panel>
  );
}

function ExampleMenu({ input }: { input: Input }) {
  const examples = useQuery(examplesQuery).data?.items ?? [];
  const use = (name: string) => {
    input.cluster.choose(null);
    input.workload.choose(null);
    input.setExample(name);
  };
  return (
    <Menu position="bottom-start" shadow="md">
      <Menu.Target>
        <Button
          variant="subtle"
          size="compact-xs"
          leftSection={<Lightbulb size={13} />}
          style={{ alignSelf: "flex-start" }}
        >
          Use an example
        </Button>
      </Menu.Target>
      <Menu.Dropdown>
        {examples.map(({ name, question }) => (
          <Menu.Item key={name} onClick={() => use(name)}>
            {question}
          </Menu.Item>
        ))}
      </Menu.Dropdown>
    </Menu>
  );
}

function Source({ label, onRemove }: { label: string; onRemove: () => void }) {
  const button = { "aria-label": `Remove ${label}`, "aria-hidden": false, tabIndex: 0 };
  return (
    <Pill
      size="md"
      fz="xs"
      radius="sm"
      withRemoveButton
      removeButtonProps={button}
      onRemove={onRemove}
    >
      {label}
    </Pill>
  );
}

interface SelectProps {
  kind: SavedKind;
  label: string;
  choice: Input["cluster"];
  others: { value: string; label: string }[];
}

function SavedSelect({ kind, label, choice, others }: SelectProps) {
  const { value, choose, options, saved } = choice;
  return (
    <div style={{ position: "relative" }}>
      <Select
        label={label}
        searchable={options.length > 8}
        value={value}
        onChange={choose}
        data={[...options.map(({ id, name }) => ({ value: String(id), label: name })), ...others]}
      />
      <Anchor
        component={Link}
        href={`/${kind}/${saved?.id ?? "new"}`}
        size="xs"
        pos="absolute"
        top={3}
        right={0}
      >
        {saved ? "Edit" : "Design one"}
      </Anchor>
    </div>
  );
}

function QuickPool({ input: { pool, setPool } }: { input: Input }) {
  return (
    <Row columns="90px 1fr">
      <NumberInput
        size="xs"
        label="Nodes"
        min={0}
        allowDecimal={false}
        allowNegative={false}
        defaultValue={pool.count}
        onChange={(count) => setPool({ ...pool, count: Number(count) })}
      />
      <Select
        size="xs"
        label="Machine"
        value={pool.machine.name}
        data={MACHINES.map((each) => ({
          value: each.name,
          label: `${each.label}: ${describeMachine(each)}`,
        }))}
        onChange={(name) =>
          setPool({ ...pool, machine: MACHINES.find((each) => each.name === name) ?? GENERAL })
        }
      />
    </Row>
  );
}

/** Turns the files or the example into a saved cluster and workload, which the designers can edit. */
function SaveAsDesigns({ input }: { input: Input }) {
  const { example, files, broughtPreview } = input;
  const saving = useMutation({
    mutationFn: async () => {
      const dropped = files.length ? await preview({ files, partial: true }) : undefined;
      const text = joinTexts(example?.manifests ?? "", dropped?.manifests ?? "");
      const [nodes, rest] = partition(text, belongsToCluster);
      const base = example?.name ?? files[0]?.name.replace(/\.\w+$/, "") ?? "imported";
      const saveHalf = async (kind: SavedKind, manifests: string, choice: Input["cluster"]) => {
        if (!manifests) return choice.value;
        const name = unusedName(
          base,
          choice.options.map((each) => each.name),
        );
        const { id } = await save(kind, { name, manifests });
        await queryClient.invalidateQueries({ queryKey: [kind] });
        return String(id);
      };
      const cluster = await saveHalf("clusters", nodes, input.cluster);
      const workload = await saveHalf("workloads", rest, input.workload);
      input.cluster.choose(cluster);
      input.workload.choose(workload);
      input.setExample(null);
      input.setFiles([]);
    },
  });
  return (
    <>
      <Group gap="xs">
        <Button
          size="xs"
          variant="default"
          leftSection={<PencilRuler size={14} />}
          disabled={!useCanEdit() || broughtPreview.checking}
          loading={saving.isPending}
          onClick={() => saving.mutate()}
        >
          Save for editing
        </Button>
        <Text size="xs" c="dimmed">
          Nodes become a saved cluster, and the rest a saved workload.
        </Text>
      </Group>
      <ErrorAlert error={saving.error} title="It was not saved" />
    </>
  );
}
