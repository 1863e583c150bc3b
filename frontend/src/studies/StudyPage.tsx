import { Alert, Anchor, Button, Group, Menu, Paper, Progress, Text } from "@mantine/core";
import { useMutation, useQuery } from "@tanstack/react-query";
import { Download, Trash2 } from "lucide-react";
import { useState } from "react";
import { Link, useLocation } from "wouter";
import { ApiError, api, unwrap } from "../api/client";
import { useCanEdit } from "../api/queries";
import { formatAgo, plural } from "../lib/format";
import { Confirm } from "../ui/Confirm";
import { RowMenu } from "../ui/Listing";
import { Page } from "../ui/Page";
import { isActive, StatusBadge } from "../ui/StatusBadge";
import { ErrorAlert, ErrorState, Loading, ProblemList } from "../ui/states";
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
  const cancel = useMutation({
    mutationFn: () => unwrap(api.POST("/api/v1/studies/{id}/cancel", byId(id))),
    onSuccess: () => refetch(),
  });
  const gone = error instanceof ApiError && error.code === 404;
  if (!study || gone) return error ? <ErrorState error={error} onRetry={refetch} /> : <Loading />;

  const { label, home } = KINDS[study.kind];
  const lead = (
    <Group gap={8}>
      <StatusBadge status={study.status} progress={study.progress} />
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
      <ErrorAlert error={error} title="Reconnecting. This is the last that was heard." />
      <ErrorAlert error={cancel.error} title="It was not cancelled" />
      <Standing study={study} />
      {study.comparison && <ComparisonResult study={study} comparison={study.comparison} />}
      {study.plan && <PlanResult study={study} plan={study.plan} />}
      {study.headroom && study.sentence && <HeadroomResult headroom={study.headroom} />}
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

/** Why there is no answer, or none yet. */
function Standing({ study }: { study: Study }) {
  const { status, message, problems, progress, runs_finished, runs_total, workers } = study;
  if (status === "succeeded") return null;
  if (status === "cancelled")
    return (
      <Alert color="gray" title="Cancelled">
        What is shown is partial.
      </Alert>
    );
  if (status === "failed") {
    return (
      <Alert color="red" title="It failed, so what is shown is partial">
        {message}
        <ProblemList problems={problems} />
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
