import type { Field } from "../../manifests/field";
import { AmountInput, Choice, RemoveButton, Row, StringInput, Suggesting } from "../forms/inputs";
import { LabelChange, PatchChange, TaintChange } from "./EventChange";
import { ACTIONS, actionOf, spellSelector, type Targets } from "./events";

const ON_NODES = ["fail", "recover", "drain", "cordon", "uncordon"];
/** Only actions that take the same fields can stand in for one another. */
const FAMILIES = [ON_NODES, ["restart", "delete"]];

interface Props {
  event: Field;
  number: number;
  targets: Targets;
}

export function EventRow({ event, number, targets }: Props) {
  const action = actionOf(event.value);
  const [target, selector] = [event.at(action), event.at("selector")];
  const family = FAMILIES.find((each) => each.includes(action)) ?? [action];
  const aim = (text: string) => {
    target.set(text);
    if (text.includes("/")) selector.remove();
    // An empty selector is warned of, where none at all would mean every node without a word.
    else if (text && target.text.includes("/")) selector.set("");
  };
  return (
    <Row columns="90px 110px 1fr 1.3fr 28px">
      <AmountInput label={`Event ${number}, at`} field={event.at("at")} />
      <Choice
        label="Action"
        value={action}
        data={family.map((value) => ({ value, label: ACTIONS[value] ?? "Unknown" }))}
        onChange={(next) => target.renameKey(next)}
      />
      <Suggesting label="Target" field={target} write={aim} data={targetsOf(action, targets)} />
      <Row columns="1fr">
        {!target.text.includes("/") && (
          <Suggesting
            label="Selector"
            field={selector}
            shown={spellSelector(selector.value)}
            placeholder={`None, so all ${target.text}`}
            data={targets.selectors}
          />
        )}
        {action === "scale" && <AmountInput label="To" field={event.at("replicas")} />}
        {action === "setImage" && <StringInput label="Image" field={event.at("image")} />}
        {action === "patch" && <PatchChange event={event} />}
        {action === "taint" && <TaintChange event={event} />}
        {action === "label" && <LabelChange event={event} />}
      </Row>
      <RemoveButton label={`Remove event ${number}`} onClick={() => event.remove()} />
    </Row>
  );
}

function targetsOf(action: string, { nodes, pools, workloads }: Targets): string[] {
  if ([...ON_NODES, "taint"].includes(action)) return ["nodes", ...nodes];
  if (["patch", "label", "delete"].includes(action))
    return [...workloads, ...pools, "nodes", ...nodes];
  return action === "scale" ? [...workloads, ...pools] : workloads;
}
