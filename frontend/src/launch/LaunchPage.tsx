import { Button, NumberInput, Select, Text, TextInput } from "@mantine/core";
import { Play } from "lucide-react";
import { useState } from "react";
import { useCanEdit, useLaunch, useSchedulers } from "../api/queries";
import { Checks } from "../designer/Checks";
import { Row } from "../designer/forms/inputs";
import { Totals } from "../designer/Totals";
import { useParam } from "../lib/useParam";
import { parseDurationMs } from "../manifests/units";
import { Columns, Page, Panel } from "../ui/Page";
import { ErrorAlert } from "../ui/states";
import { Additions } from "./Additions";
import { InputPicker } from "./InputPicker";
import { useInput } from "./useInput";

const AS_WRITTEN = "as-written";

export default function LaunchPage() {
  const input = useInput();
  const launch = useLaunch();
  const canEdit = useCanEdit();
  const [name, setName] = useState("");
  const [scheduler, setScheduler] = useParam("scheduler");
  const [until, setUntil] = useParam("until");
  const [seed, setSeed] = useParam("seed");
  const badUntil = until.trim() !== "" && parseDurationMs(until) === undefined;
  const description = input.preview.data?.description;
  const start = () =>
    launch.mutate({
      ...input.request,
      name: name.trim() || input.name,
      scheduler: scheduler || undefined,
      until: until.trim() || undefined,
      seed: seed ? Number(seed) : undefined,
    });

  const aside = (
    <>
      <Panel title="This run">
        {description ? (
          <Totals description={description} />
        ) : (
          <Text size="sm" c="dimmed">
            Its nodes and pods are counted here.
          </Text>
        )}
        <Button
          leftSection={<Play size={15} />}
          disabled={!canEdit || !input.ready || badUntil}
          loading={launch.isPending}
          onClick={start}
        >
          Launch
        </Button>
        {!canEdit && (
          <Text size="xs" c="dimmed">
            Your account can look at runs, but not launch them.
          </Text>
        )}
      </Panel>
      <Checks preview={input.preview} idle="Choose a workload, drop files or add pods." />
    </>
  );
  return (
    <Page title="New run" lead="Play a workload on a cluster, and watch it on a timeline.">
      <ErrorAlert error={launch.error} title="It did not start" />
      <Columns aside={aside}>
        <InputPicker input={input} />
        <Panel title="Options" hint="What you leave alone follows the workload's Scenario.">
          <Row columns="2fr 1.3fr 1.2fr 0.8fr">
            <TextInput
              label="Name"
              placeholder={input.name}
              value={name}
              onChange={({ currentTarget }) => setName(currentTarget.value)}
            />
            <Select
              label="Scheduler"
              value={scheduler || AS_WRITTEN}
              data={[{ value: AS_WRITTEN, label: "As in the input" }, ...useSchedulers()]}
              onChange={(value) => setScheduler(value === AS_WRITTEN ? null : value)}
            />
            <TextInput
              label="Duration"
              placeholder="As in the input"
              value={until}
              error={badUntil && "Write it as 90s, 1h30m or 7d"}
              onChange={({ currentTarget }) => setUntil(currentTarget.value)}
            />
            <NumberInput
              label="Seed"
              hideControls
              allowDecimal={false}
              allowNegative={false}
              placeholder="As given"
              value={seed}
              onChange={(value) => setSeed(String(value))}
            />
          </Row>
        </Panel>
        <Additions input={input} />
      </Columns>
    </Page>
  );
}
