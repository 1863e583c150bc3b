import { Divider, Text } from "@mantine/core";
import type { Field } from "../../manifests/field";
import { ZONE_LABEL } from "../../manifests/kinds";
import { toYaml } from "../../manifests/text";
import { parseDurationMs } from "../../manifests/units";
import { GPU } from "../cluster/machines";
import {
  AddButton,
  AmountInput,
  amountOf,
  Choice,
  RemoveButton,
  Row,
  StringInput,
  setOrClear,
} from "../forms/inputs";
import { PairsInput, TaintsInput } from "../forms/tags";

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
        <SpreadChoices pod={pod} />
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
    setOrClear(limits.at(GPU), amountOf(text));
    if (requests.at(GPU).value !== undefined) setOrClear(requests.at(GPU), amountOf(text));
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

/** One choice for each constraint. Its other fields, such as `maxSkew`, stay as they are. */
function SpreadChoices({ pod }: { pod: Field }) {
  const constraints = pod.at("spec", "topologySpreadConstraints");
  const { items } = constraints;
  return (items.length ? items : [constraints.at(0)]).map((constraint, index) => {
    const [key, when] = [constraint.at("topologyKey"), constraint.at("whenUnsatisfiable")];
    const written = constraint.value ? `${key.text} ${when.text}` : "none";
    const custom = constraint.value && !SPREADS.some(({ value }) => value === written);
    const choose = (choice: string) => {
      if (choice === "none") return items.length > 1 ? constraint.remove() : constraints.remove();
      const [topologyKey, whenUnsatisfiable] = choice.split(" ");
      if (constraint.value) {
        key.set(topologyKey);
        return when.set(whenUnsatisfiable);
      }
      const labels = pod.at("metadata", "labels");
      const matchLabels = labels.value ?? { app: pod.manifest.name };
      if (!labels.value) labels.set(matchLabels);
      constraint.set({
        maxSkew: 1,
        topologyKey,
        whenUnsatisfiable,
        labelSelector: { matchLabels },
      });
    };
    return (
      <Choice
        key={constraint.key}
        label={index ? "And over" : "Spread over"}
        value={written}
        error={constraint.error}
        onChange={choose}
        data={[
          { value: "none", label: items.length > 1 ? "Remove this one" : "Scheduler's default" },
          ...SPREADS,
          ...(custom ? [{ value: written, label: key.text, disabled: true }] : []),
        ]}
      />
    );
  });
}

const NEW_PHASE = { seconds: 300, resourceUsage: { cpu: "250m", memory: "256Mi" } };

/** The phases are YAML text inside an annotation, so they are edited as a document of their own. */
function UsagePhases({ field }: { field: Field }) {
  const list = field.embedded;
  const phases = list?.items ?? [];
  const writeSeconds = (seconds: Field) => (text: string) => {
    const ms = parseDurationMs(text);
    setOrClear(seconds, ms === undefined ? text : ms / 1000);
  };
  return (
    <>
      <Divider label="Usage" labelPosition="left" />
      {phases.map((phase, index) => (
        <Row key={phase.key} columns="1fr 1fr 1fr 28px">
          <AmountInput
            label={`Phase ${index + 1}, seconds`}
            field={phase.at("seconds")}
            write={writeSeconds(phase.at("seconds"))}
          />
          <AmountInput label="CPU used" field={phase.at("resourceUsage", "cpu")} />
          <AmountInput label="Memory used" field={phase.at("resourceUsage", "memory")} />
          <RemoveButton
            label={`Remove phase ${index + 1}`}
            onClick={() => (phases.length > 1 ? phase : field).remove()}
          />
        </Row>
      ))}
      <Text size="xs" c={field.error ? "red" : "dimmed"}>
        {field.error ?? "What a pod really uses, phase by phase. It exits after the last one."}
      </Text>
      {(phases.length > 0 || !field.text.trim()) && (
        <AddButton
          onClick={() => (phases.length ? list?.append(NEW_PHASE) : field.set(toYaml([NEW_PHASE])))}
        >
          Add a usage phase
        </AddButton>
      )}
    </>
  );
}
