import { Autocomplete, Button, Divider, Menu, Text } from "@mantine/core";
import { Plus } from "lucide-react";
import type { Field } from "../../manifests/field";
import type { Manifest } from "../../manifests/text";
import { parseDurationMs, writeDuration } from "../../manifests/units";
import { Panel } from "../../ui/Page";
import {
  AddButton,
  AmountInput,
  Choice,
  type Editable,
  RemoveButton,
  Row,
  StringInput,
} from "../forms/inputs";
import { ACTIONS, actionOf, eventPresets, findTargets, type Targets } from "./events";
import { TimeStrip } from "./TimeStrip";

interface Props {
  spec: Field;
  /** Those of the workload, and of the cluster that it is tried on. */
  manifests: Manifest[];
  endMs: number;
}

/** What happens during a run, how pods act, and what counts as a good outcome. */
export function ScenarioForm({ spec, manifests, endMs }: Props) {
  const events = spec.at("events");
  const targets = findTargets(manifests);
  const lastMs = Math.max(
    0,
    ...events.items.map((each) => parseDurationMs(each.at("at").value) ?? 0),
  );
  const nextAt = writeDuration(lastMs + Math.ceil(endMs / 6000) * 1000);
  const addEvent = (
    <Menu position="bottom-end">
      <Menu.Target>
        <Button variant="default" size="xs" leftSection={<Plus size={14} />}>
          Add event
        </Button>
      </Menu.Target>
      <Menu.Dropdown>
        {Object.entries(eventPresets(manifests)).map(([label, event]) => (
          <Menu.Item key={label} onClick={() => events.append({ at: nextAt, ...event })}>
            {label}
          </Menu.Item>
        ))}
      </Menu.Dropdown>
    </Menu>
  );
  return (
    <Panel
      title="Scenario"
      hint="Outages, rollouts and scaling during the run. Drag an event to move it."
      actions={addEvent}
    >
      <TimeStrip events={events.items} endMs={endMs} />
      {events.items.map((event, index) => (
        <EventRow key={event.key} event={event} number={index + 1} targets={targets} />
      ))}
      <Row>
        <AmountInput label="Run for" field={spec.at("until")} placeholder="Until all is done" />
        <AmountInput label="Seed" field={spec.at("seed")} placeholder="0" />
      </Row>
      <Divider label="How pods act" labelPosition="left" />
      {spec.at("behaviors").items.map((behavior) => (
        <BehaviorRow key={behavior.key} behavior={behavior} />
      ))}
      <AddButton onClick={() => spec.at("behaviors").append({ startup: "20s" })}>
        Add start-up time or usage
      </AddButton>
      <Divider label="Expectations" labelPosition="left" />
      {spec.at("expect").items.map((expectation) => (
        <ExpectationRow key={expectation.key} expectation={expectation} />
      ))}
      <AddButton onClick={() => spec.at("expect").append({ metric: METRICS[0], atMost: 30 })}>
        Add an expectation
      </AddButton>
    </Panel>
  );
}

function Suggesting({ label, field, data }: { label: string; field: Editable; data: string[] }) {
  return (
    <Autocomplete
      size="xs"
      label={label}
      value={field.text}
      error={field.error}
      data={data}
      limit={50}
      // A complete value would otherwise filter out every alternative to itself.
      filter={data.includes(field.text) ? ({ options }) => options : undefined}
      comboboxProps={{ width: "max-content", position: "bottom-start" }}
      onChange={(text) => field.set(text)}
    />
  );
}

const ON_NODES = ["fail", "recover", "drain", "cordon", "uncordon"];

function EventRow({ event, number, targets }: { event: Field; number: number; targets: Targets }) {
  const action = actionOf(event.value);
  const target = event.at(action);
  const onNodes = ON_NODES.includes(action);
  const suggestions = onNodes
    ? ["nodes", ...targets.nodes]
    : [...targets.workloads, ...(action === "scale" ? targets.pools : [])];
  // Only actions that take the same fields can stand in for one another.
  const family = [ON_NODES, ["restart", "delete"]].find((each) => each.includes(action)) ?? [
    action,
  ];
  const bySelector = !target.text.includes("/");
  const aim = (text: string) => {
    target.set(text);
    if (text.includes("/")) event.at("selector").remove();
  };
  return (
    <Row columns="90px 110px 1fr 1.3fr 28px">
      <AmountInput label={`Event ${number}, at`} field={event.at("at")} />
      <Choice
        label="Action"
        value={action}
        data={family.map((value) => ({ value, label: ACTIONS[value] ?? "Unknown" }))}
        onChange={(next) => {
          event.at(next).set(target.value);
          target.remove();
        }}
      />
      <Suggesting
        label="Target"
        field={{ text: target.text, error: target.error, set: aim }}
        data={suggestions}
      />
      <Row columns="1fr">
        {bySelector && (
          <Suggesting label="Selector" field={event.at("selector")} data={targets.selectors} />
        )}
        {action === "scale" && <AmountInput label="To" field={event.at("replicas")} />}
        {action === "setImage" && <StringInput label="Image" field={event.at("image")} />}
        {["patch", "taint", "label"].includes(action) && (
          <Text size="xs" c="dimmed" mt={31}>
            The change itself is in the YAML view.
          </Text>
        )}
      </Row>
      <RemoveButton label={`Remove event ${number}`} onClick={() => event.remove()} />
    </Row>
  );
}

function BehaviorRow({ behavior }: { behavior: Field }) {
  const by = behavior.at("image").value === undefined ? "selector" : "image";
  return (
    <Row columns="1.6fr 1fr 1fr 1fr 1fr 1fr 28px">
      <StringInput label={`Pods, by ${by}`} field={behavior.at(by)} placeholder="All pods" />
      <AmountInput label="Start-up" field={behavior.at("startup")} />
      <AmountInput label="Shutdown" field={behavior.at("shutdown")} />
      <AmountInput label="Runtime" field={behavior.at("runtime")} />
      <AmountInput label="CPU used" field={behavior.at("usage", "cpu")} />
      <AmountInput label="Memory used" field={behavior.at("usage", "memory")} />
      <RemoveButton label="Remove this behaviour" onClick={() => behavior.remove()} />
    </Row>
  );
}

const METRICS = [
  "wait_seconds.p95",
  "wait_seconds.max",
  "pods.pending",
  "pods.failed",
  "disruptions.lost",
  "disruptions.evictions",
  "disruptions.preemptions",
  "nodes.peak",
  "cost",
];

function ExpectationRow({ expectation }: { expectation: Field }) {
  return (
    <Row columns="2fr 1fr 1fr 28px">
      <Suggesting label="Metric" field={expectation.at("metric")} data={METRICS} />
      <AmountInput label="At least" field={expectation.at("atLeast")} />
      <AmountInput label="At most" field={expectation.at("atMost")} />
      <RemoveButton label="Remove this expectation" onClick={() => expectation.remove()} />
    </Row>
  );
}
