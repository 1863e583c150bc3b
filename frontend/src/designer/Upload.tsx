import { Button } from "@mantine/core";
import { useMutation } from "@tanstack/react-query";
import { Download, Play } from "lucide-react";
import { Link } from "wouter";
import { queryClient } from "../api/client";
import { downloadUrl, SAVED, type Saved, type SavedKind, save } from "../api/saved";
import { formatBytes } from "../lib/format";
import { Columns, Page, Panel } from "../ui/Page";
import { ErrorAlert, Loading, ProblemList } from "../ui/states";
import { Caveats } from "./Checks";
import { Contents } from "./Contents";
import { ImportFiles } from "./ImportFiles";
import { Redacted } from "./Redacted";
import { Totals } from "./Totals";

/** An upload that the designer cannot open: what is in it, and how to replace it. */
export function Upload({ kind, saved }: { kind: SavedKind; saved: Saved }) {
  const { id, name, status, description, resourceVersion } = saved;
  const upload = useMutation({
    mutationFn: (files: File[]) => save(kind, { id, name, files, resourceVersion }),
    onSettled: () => queryClient.invalidateQueries({ queryKey: [kind] }),
  });
  const actions = status === "ready" && (
    <>
      <Button
        component="a"
        download
        href={downloadUrl(kind, id)}
        variant="default"
        leftSection={<Download size={15} />}
      >
        Export
      </Button>
      <Button
        component={Link}
        href={`/launch?${SAVED[kind].noun}=${id}`}
        leftSection={<Play size={15} />}
      >
        Launch
      </Button>
    </>
  );
  const lead =
    status === "ready" &&
    `${kind === "clusters" ? "Only the objects that bear on the simulation are kept" : "Kept as it was uploaded"} (${formatBytes(saved.size_bytes)}). Traces and very large files are not edited in the browser.`;
  return (
    <Page title={name} lead={lead} actions={actions}>
      <Columns
        aside={
          description && (
            <Panel title="Totals">
              <Totals description={description} />
            </Panel>
          )
        }
      >
        {status === "parsing" && <Loading label="A worker is reading the upload" />}
        {status === "invalid" && (
          <Panel title="The upload could not be used">
            <ProblemList problems={saved.problems} />
          </Panel>
        )}
        {description && (
          <Panel title="Contents">
            <Contents description={description} />
            <Caveats description={description} />
            <Redacted redacted={saved.redacted} />
          </Panel>
        )}
        <ErrorAlert error={upload.error} title="It was not replaced" />
        <ImportFiles title="Drop files to replace it, or browse" onUpload={upload.mutate}>
          Runs that used it keep their own copy.
        </ImportFiles>
      </Columns>
    </Page>
  );
}
