import { Text } from "@mantine/core";
import type { Field } from "../../manifests/field";
import { AmountInput, Choice, RemoveButton, Row, StringInput, Suggesting } from "../forms/inputs";
import { ACTIONS, actionOf, type Targets } from "./events";

const ON_NODES = ["fail", "recover", "drain", "cordon", "uncordon"];

export function EventRow({
  event,
  number,
  targets,
}: {
  event: Field;
  number: number;
  targets: Targets;
}) {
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
