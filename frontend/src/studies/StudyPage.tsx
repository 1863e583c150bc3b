import { Alert, Anchor, Button, Group, Menu, Paper, Progress, Text, Title } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { Download, Trash2 } from "lucide-react";
import { useState } from "react";
import { Link, useLocation } from "wouter";
import { useAction } from "../api/actions";
import { ApiError, api, unwrap } from "../api/client";
import { runsQuery, useCanEdit } from "../api/queries";
import { formatAgo, plural } from "../lib/format";
import { RunTable } from "../pages/RunTable";
import { Confirm } from "../ui/Confirm";
import { Listing, RowMenu, useListQuery } from "../ui/Listing";
import { Page } from "../ui/Page";
import { isActive, StatusBadge } from "../ui/StatusBadge";
import { EmptyState, ErrorAlert, ErrorState, Loading, ProblemList } from "../ui/states";
import { byId, type Study, studyQuery } from "./api";
import { ComparisonResult } from "./compare/ComparisonResult";
import { HeadroomResult, PlanResult } from "./plan/PlanResult";

const KINDS = {
  compare: { label: "Comparison", home: "/compare" },
  plan: { label: "Capacity plan", home: "/plan" },
  headroom: { label: "Headroom", home: "/plan?question=headroom" },
};

export default function StudyPage({ id }: { id: number }) {
  const [, navigate] = useLocation();
  const canEdit = useCanEdit();
  const [deleting, setDeleting] = useState(false);
  const { data: study, error, refetch } = useQuery(studyQuery(id));
  const cancel = useAction({
    mutationFn: () => unwrap(api.POST("/api/v1/studies/{id}/cancel", byId(id))),
    onSuccess: () => refetch(),
  });
  const gone = error instanceof ApiError && error.code === 404;
  if (!study || gone) return error ? <ErrorState error={error} onRetry={refetch} /> : <Loading />;

  const { label, home } = KINDS[study.kind];
  const stopped = study.status === "cancelled" || study.status === "failed";
  const showFigures = !stopped || hasFigures(study);
  const lead = (
    <Group gap={8}>
      <StatusBadge status={study.status} progress={study.progress} complete={study.complete} />
      <span>
        <Anchor component={Link} href={home} inherit underline="always">
          {label}
        </Anchor>
        {` · ${plural(study.runs_total, "run")} · started ${formatAgo(study.created_at)}`}
      </span>
    </Group>
  );
  const exportAs = (format: string, name: string) => (
    <Button
      component="a"
      download
      href={`/api/v1/studies/${id}/export?format=${format}`}
      variant="default"
      leftSection={<Download size={15} />}
    >
      {name}
    </Button>
  );
  const actions = (
    <>
      {isActive(study.status) && (
        <Button
          variant="default"
          disabled={!canEdit}
          loading={cancel.isPending}
          onClick={() => cancel.mutate()}
        >
          Cancel
        </Button>
      )}
      {study.comparison && study.status === "succeeded" && (
        <>
          {exportAs("csv", "CSV")}
          {exportAs("markdown", "Markdown")}
        </>
      )}
      <RowMenu about="this study">
        <Menu.Item
          color="red"
          disabled={!canEdit}
          leftSection={<Trash2 size={15} />}
          onClick={() => setDeleting(true)}
        >
          Delete
        </Menu.Item>
      </RowMenu>
    </>
  );
  return (
    <Page title={study.name} lead={lead} actions={actions}>
      <ErrorAlert error={error} title="This may be out of date" />
      {isActive(study.status) && <ErrorAlert error={cancel.error} title="It was not cancelled" />}
      <Status study={study} />
      {showFigures && study.comparison && (
        <ComparisonResult study={study} comparison={study.comparison} />
      )}
      {showFigures && study.plan && <PlanResult study={study} plan={study.plan} />}
      {study.headroom && study.sentence && <HeadroomResult headroom={study.headroom} />}
      {stopped && study.runs_total > 0 && <Runs study={id} />}
      {deleting && (
        <Confirm
          title="Delete this study?"
          verb="Delete"
          onClose={() => setDeleting(false)}
          action={async () => {
            await unwrap(api.DELETE("/api/v1/studies/{id}", byId(id)));
            navigate(home);
          }}
        >
          It goes for good, with its {plural(study.runs_total, "run")}.
        </Confirm>
      )}
    </Page>
  );
}

/** A comparison has figures only once it has enough runs of every variant. */
function hasFigures({ comparison, plan, runs_finished }: Study): boolean {
  if (plan) return runs_finished > 0;
  const estimates = comparison?.variants.flatMap(({ metrics }) => Object.values(metrics)) ?? [];
  return estimates.some(({ mean }) => mean !== null);
}

/** Why there is no answer, or none yet. */
function Status({ study }: { study: Study }) {
  const { status, message, problems, progress, runs_finished, runs_total, workers } = study;
  if (status === "succeeded") return null;
  if (!isActive(status)) {
    const failed = status === "failed";
    return (
      <Alert
        color={failed ? "red" : "gray"}
        title={`${failed ? "Failed" : "Cancelled"} before it had an answer`}
      >
        {message}
        <ProblemList problems={problems} />
        {runs_total
          ? `${runs_finished} of its ${plural(runs_total, "run")} had finished.`
          : "It had not started any run."}
        {hasFigures(study) && " The figures below are partial."}
      </Alert>
    );
  }
  return (
    <Paper withBorder p="lg">
      <Text size="sm" fw={560} mb="xs" role="status" c={workers ? undefined : "yellow"}>
        {workers
          ? `${runs_finished} of ${plural(runs_total, "run")} finished`
          : "No worker is up. It goes on when one starts."}
      </Text>
      <Progress value={progress * 100} aria-label="Progress" transitionDuration={400} />
    </Paper>
  );
}

/** The runs of a study that stopped early. Each can still be opened, as far as it got. */
function Runs({ study }: { study: number }) {
  const runs = useQuery(runsQuery({ ...useListQuery(), study }));
  return (
    <>
      <Title order={2}>Its runs</Title>
      <Listing query={runs} filters={[]} empty={<EmptyState title="It has no runs" />}>
        {(items) => <RunTable runs={items} />}
      </Listing>
    </>
  );
}
