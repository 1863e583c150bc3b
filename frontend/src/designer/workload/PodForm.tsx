import { Divider, Text } from "@mantine/core";
import { parseDocument } from "yaml";
import type { Field } from "../../manifests/field";
import { ZONE_LABEL } from "../../manifests/kinds";
import { toYaml } from "../../manifests/text";
import { parseDurationMs } from "../../manifests/units";
import { asList, asRecord, asText, dig } from "../../manifests/values";
import { GPU } from "../cluster/machines";
import {
  AddButton,
  AmountInput,
  Choice,
  numberOrText,
  PairsInput,
  RemoveButton,
  Row,
  StringInput,
  TaintsInput,
} from "../forms/inputs";

/** A pod, or the template of one. */
export function PodForm({ pod }: { pod: Field }) {
  const spec = pod.at("spec");
  return (
    <>
      {spec.at("containers").items.map((container) => (
        <ContainerRow key={container.key} container={container} />
      ))}
      <Divider label="Placement" labelPosition="left" />
      <Row>
        <PairsInput label="Node selector" field={spec.at("nodeSelector")} placeholder="disk=ssd" />
        <TaintsInput
          tolerations
          label="Tolerations"
          field={spec.at("tolerations")}
          placeholder="gpu=yes"
        />
        <SpreadChoice pod={pod} />
        <StringInput
          label="Priority class"
          field={spec.at("priorityClassName")}
          placeholder="None"
        />
      </Row>
      <UsagePhases field={pod.at("metadata", "annotations", "simSpec")} />
    </>
  );
}

function ContainerRow({ container }: { container: Field }) {
  const [requests, limits] = [
    container.at("resources", "requests"),
    container.at("resources", "limits"),
  ];
  // Kubernetes wants a device's limit, and its request, if there is one, to be the same.
  const writeGpus = (text: string) => {
    limits.at(GPU).set(numberOrText(text));
    requests.at(GPU).remove();
  };
  const gpus = limits.at(GPU).value === undefined ? requests.at(GPU) : limits.at(GPU);
  return (
    <Row columns="2.1fr 1fr 1fr 1fr 1fr">
      <StringInput label="Image" field={container.at("image")} />
      <AmountInput label="CPU request" field={requests.at("cpu")} placeholder="None" />
      <AmountInput label="Memory request" field={requests.at("memory")} placeholder="None" />
      <AmountInput label="Memory limit" field={limits.at("memory")} placeholder="None" />
      <AmountInput label="GPUs" field={gpus} write={writeGpus} placeholder="None" />
    </Row>
  );
}

const SPREADS = [
  { value: `${ZONE_LABEL} ScheduleAnyway`, label: "Zones, if possible" },
  { value: `${ZONE_LABEL} DoNotSchedule`, label: "Zones, strictly" },
  { value: "kubernetes.io/hostname ScheduleAnyway", label: "Nodes, if possible" },
  { value: "kubernetes.io/hostname DoNotSchedule", label: "Nodes, strictly" },
];

function SpreadChoice({ pod }: { pod: Field }) {
  const constraints = pod.at("spec", "topologySpreadConstraints");
  const written = constraints.items
    .map((each) => `${each.at("topologyKey").text} ${each.at("whenUnsatisfiable").text}`)
    .join();
  const custom = written && !SPREADS.some(({ value }) => value === written);
  const choose = (choice: string) => {
    if (choice === "none") return constraints.remove();
    const [topologyKey, whenUnsatisfiable] = choice.split(" ");
    const labels = pod.at("metadata", "labels");
    const matchLabels = labels.value ?? { app: pod.manifest.name };
    if (!labels.value) labels.set(matchLabels);
    constraints.set([
      { maxSkew: 1, topologyKey, whenUnsatisfiable, labelSelector: { matchLabels } },
    ]);
  };
  return (
    <Choice
      label="Spread over"
      value={written || "none"}
      error={constraints.error}
      onChange={choose}
      data={[
        { value: "none", label: "Scheduler's default" },
        ...SPREADS,
        ...(custom ? [{ value: written, label: "As in the YAML", disabled: true }] : []),
      ]}
    />
  );
}

/** The phases are YAML text inside an annotation, so they are edited as a document of their own. */
function UsagePhases({ field }: { field: Field }) {
  const document = parseDocument(field.text);
  const phases = document.errors.length ? [] : asList(document.toJS());
  const save = (next: unknown[]) => field.set(next.length ? toYaml(next) : undefined);
  const change = (index: number, patch: object) =>
    save(phases.with(index, { ...asRecord(phases[index]), ...patch }));
  return (
    <>
      <Divider label="Usage" labelPosition="left" />
      {phases.map((phase, index) => {
        const usage = asRecord(dig(phase, "resourceUsage"));
        const used = (resource: string) => ({
          text: asText(usage[resource]),
          set: (value: unknown) =>
            change(index, { resourceUsage: { ...usage, [resource]: value } }),
        });
        const duration = {
          text: asText(dig(phase, "seconds")),
          set: (value: unknown) => {
            const ms = parseDurationMs(value);
            change(index, { seconds: ms === undefined ? value : ms / 1000 });
          },
        };
        return (
          // biome-ignore lint/suspicious/noArrayIndexKey: a phase is nothing but its position
          <Row key={index} columns="1fr 1fr 1fr 28px">
            <AmountInput label={`Phase ${index + 1}, seconds`} field={duration} />
            <AmountInput label="CPU used" field={used("cpu")} />
            <AmountInput label="Memory used" field={used("memory")} />
            <RemoveButton
              label={`Remove phase ${index + 1}`}
              onClick={() => save(phases.toSpliced(index, 1))}
            />
          </Row>
        );
      })}
      <Text size="xs" c={field.error ? "red" : "dimmed"}>
        {field.error ?? "What a pod really uses, phase by phase. It exits after the last one."}
      </Text>
      <AddButton
        onClick={() =>
          save([...phases, { seconds: 300, resourceUsage: { cpu: "250m", memory: "256Mi" } }])
        }
      >
        Add a usage phase
      </AddButton>
    </>
  );
}
