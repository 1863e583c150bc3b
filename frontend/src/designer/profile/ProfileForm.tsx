import { Divider, Slider, Stack, Switch, Text } from "@mantine/core";
import type { Field } from "../../manifests/field";
import { AmountInput, Choice, Row } from "../forms/inputs";
import { SCORE_PLUGINS, setWeight, weightOf } from "./profile";

const FIT = "NodeResourcesFit";

export function ProfileForm({ field }: { field: Field }) {
  const profiles = field.at("profiles").items;
  return (profiles.length ? profiles : [field.at("profiles", 0)]).map((profile) => (
    <Stack key={profile.key} gap={10}>
      {profiles.length > 1 && (
        <Divider label={profile.at("schedulerName").text} labelPosition="left" />
      )}
      <Row columns="1.6fr 1fr 1.4fr">
        <Strategy profile={profile} />
        <AmountInput
          label="Nodes to score, %"
          field={profile.at("percentageOfNodesToScore")}
          placeholder={field.at("percentageOfNodesToScore").text || "Adaptive"}
        />
        <Switch
          mt={27}
          label="Preempt lower priorities"
          checked={weightOf(profile.value, "postFilter", "DefaultPreemption") > 0}
          onChange={({ currentTarget }) =>
            setWeight(profile, "postFilter", "DefaultPreemption", Number(currentTarget.checked))
          }
        />
      </Row>
      <Divider label="Score plugins and their weights" labelPosition="left" />
      {SCORE_PLUGINS.map((plugin) => (
        <Weight key={plugin.name} profile={profile} {...plugin} />
      ))}
    </Stack>
  ));
}

function Weight(props: { profile: Field } & (typeof SCORE_PLUGINS)[number]) {
  const { profile, name, hint, weight: usual } = props;
  const weight = weightOf(profile.value, "score", name, usual);
  const write = (next: number) => setWeight(profile, "score", name, next, usual);
  return (
    <Row columns="1fr 1fr 110px">
      <Switch
        label={name}
        description={hint}
        checked={weight > 0}
        onChange={() => write(weight ? 0 : usual)}
      />
      <Slider
        mt={8}
        size="sm"
        max={Math.max(10, weight)}
        value={weight}
        label={null}
        thumbLabel={`Weight of ${name}`}
        onChange={write}
      />
      <Text size="sm" fw={600} mt={4} ta="right">
        {weight ? `× ${weight}` : "Off"}
        {weight !== usual && (
          <Text span size="xs" c="dimmed" fw={400}>{` (usually ${usual})`}</Text>
        )}
      </Text>
    </Row>
  );
}

function Strategy({ profile }: { profile: Field }) {
  const configs = profile.at("pluginConfig");
  const config = configs.items.find((each) => each.at("name").text === FIT);
  const type = config?.at("args", "scoringStrategy", "type");
  const resources = ["cpu", "memory"].map((name) => ({ name, weight: 1 }));
  return (
    <Choice
      label="Prefer nodes that are"
      value={type?.text || "LeastAllocated"}
      error={config?.error}
      data={[
        { value: "LeastAllocated", label: "Emptiest, to spread the load" },
        { value: "MostAllocated", label: "Fullest, to pack tightly" },
        ...(type?.text === "RequestedToCapacityRatio"
          ? [{ value: type.text, label: "Best by the curve in the YAML" }]
          : []),
      ]}
      onChange={(chosen) =>
        type
          ? type.set(chosen)
          : configs.append({ name: FIT, args: { scoringStrategy: { type: chosen, resources } } })
      }
    />
  );
}
