import { NumberInput, Select, TextInput } from "@mantine/core";
import { postRun, useSchedulers } from "../api/queries";
import { Row } from "../designer/forms/inputs";
import { isTime, readTime } from "../lib/time";
import { useParam } from "../lib/useParam";
import { Page, Panel } from "../ui/Page";
import { TimeInput } from "../ui/TimeInput";
import { Additions } from "./Additions";
import { StartForm } from "./StartForm";
import { useInput } from "./useInput";

export default function LaunchPage() {
  const [name, setName] = useParam("name");
  const [scheduler, setScheduler] = useParam("scheduler");
  const [until, setUntil] = useParam("until");
  const [seed, setSeed] = useParam("seed");
  const options = {
    scheduler: scheduler || undefined,
    until: readTime(until),
    seed: seed ? Number(seed) : undefined,
  };
  const input = useInput(options);
  const written = input.preview.data?.settings;
  const launch = async () => {
    const { id } = await postRun({
      ...input.request,
      ...options,
      name: name.trim() || input.name,
    });
    return `/runs/${id}`;
  };
  return (
    <Page title="New run" lead="Play a workload on a cluster, and watch it on a timeline.">
      <StartForm input={input} onStart={launch} verb="Launch" blocked={!isTime(until)}>
        <Panel title="Options" hint="What you leave alone follows the workload's Scenario.">
          <Row columns="2fr 1.2fr 1.2fr 0.7fr">
            <TextInput
              label="Name"
              placeholder={input.name}
              value={name}
              onChange={({ currentTarget }) => setName(currentTarget.value)}
            />
            <Select
              label="Scheduler"
              placeholder="As in the input"
              value={scheduler || written?.scheduler || null}
              data={useSchedulers()}
              onChange={setScheduler}
            />
            <TimeInput
              label="Duration"
              placeholder={written?.until ?? "Until all is done"}
              value={until}
              onChange={setUntil}
            />
            <NumberInput
              label="Seed"
              hideControls
              allowDecimal={false}
              allowNegative={false}
              placeholder={String(written?.seed ?? 0)}
              value={seed}
              onChange={(value) => setSeed(String(value))}
            />
          </Row>
        </Panel>
        <Additions input={input} />
      </StartForm>
    </Page>
  );
}
