import { Anchor, Badge, Group, Select, Text, Title } from "@mantine/core";
import { Link } from "wouter";
import type { Schemas } from "../../api/client";
import { formatSeconds, plural } from "../../lib/format";
import { useParam } from "../../lib/useParam";
import { Answer } from "../Answer";
import type { Study } from "../api";
import { InputDifferences, MetricsTable } from "./ComparisonTables";
import { LegendEntry } from "./LegendEntry";
import { OverlaidCharts } from "./OverlaidCharts";

/** More lines than there are colours could not be told apart. */
const CHARTED_VARIANTS = 7;

export function ComparisonResult({
  study,
  comparison,
}: {
  study: Study;
  comparison: Schemas["Comparison"];
}) {
  const { variants, seeds, horizon_seconds, warnings } = comparison;
  const [seedParam, setSeed] = useParam("seed");
  const seedsRun = (variants[0]?.runs ?? []).map(({ seed }) => String(seed));
  const place = Math.max(0, seedsRun.indexOf(seedParam));
  const charted = variants.slice(0, CHARTED_VARIANTS);
  const lines = charted.flatMap(({ name, runs: { [place]: shown } }) =>
    shown?.finished && shown.run ? { runId: shown.run, label: name } : [],
  );
  const heading = ({ name, runs }: Schemas["ComparedVariant"], index: number) => (
    <>
      <LegendEntry index={index}>
        <Text size="sm" fw={600} c="var(--mantine-color-text)">
          {name}
        </Text>
        {index === 0 && (
          <Badge color="gray" flex="none">
            Baseline
          </Badge>
        )}
      </LegendEntry>
      {runs[place]?.run && (
        <Anchor component={Link} href={`/runs/${runs[place].run}`} size="xs" ml={26}>
          Open the run with seed {runs[place].seed}
        </Anchor>
      )}
    </>
  );
  return (
    <>
      {study.sentence && (
        <Answer
          headlines={comparison.headlines ?? [study.sentence]}
          warnings={warnings}
          caveats={comparison}
        >
          <Text size="sm" c="dimmed">
            {plural(seeds, "seed")} for each variant, with the same arrivals
            {horizon_seconds !== null && `, over ${formatSeconds(horizon_seconds)}`}.
            {seeds > 1
              ? " Figures are means, ± their 95% confidence interval."
              : " With one seed the noise is not known, so a difference may be chance."}
          </Text>
        </Answer>
      )}
      <MetricsTable comparison={comparison} heading={heading} />
      {lines.length === charted.length && horizon_seconds !== null && (
        <>
          <Group justify="space-between" mt="xs">
            <Title order={2}>
              Over time
              {variants.length > charted.length && `, for the first ${charted.length} variants`}
            </Title>
            <Select
              size="xs"
              w={120}
              aria-label="Seed shown"
              value={seedsRun[place]}
              onChange={setSeed}
              data={seedsRun.map((seed) => ({ value: seed, label: `Seed ${seed}` }))}
            />
          </Group>
          <OverlaidCharts lines={lines} endMs={horizon_seconds * 1000} />
        </>
      )}
      {study.differences.length > 0 && (
        <InputDifferences
          labels={variants.map(({ name }) => name)}
          differences={study.differences}
        />
      )}
    </>
  );
}
