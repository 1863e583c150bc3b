import { Button, Code, Menu, Modal, Stack, Text } from "@mantine/core";
import { Download } from "lucide-react";
import { useAction } from "../../api/actions";
import { download } from "../../lib/download";
import { formatClock } from "../../lib/format";
import { ErrorAlert } from "../../ui/states";
import { useRun } from "../session";
import classes from "./panels.module.css";

const EXPORTS = [
  ["input", "The input, to run again", "YAML"],
  ["export?format=pods", "Pods", "CSV"],
  ["export?format=series", "Time series", "CSV"],
  ["export?format=events", "Events", "JSON Lines"],
  ["export?format=perfetto", "Trace for Perfetto", "JSON"],
  ["export?format=pfnet", "Metrics in pfnet's format", "JSON Lines"],
];

const Format = ({ name }: { name?: string }) => <span className={classes.format}>{name}</span>;

export function ExportMenu() {
  const { api, store } = useRun();
  const filename = `run-${api.id}.kubeconfig`;
  const kubeconfig = useAction({
    mutationFn: api.kubeconfig,
    onSuccess: (config) => download(filename, JSON.stringify(config, null, 2)),
  });
  return (
    <>
      <Menu position="bottom-end" shadow="md">
        <Menu.Target>
          <Button size="xs" variant="default" px={10} leftSection={<Download size={14} />}>
            Export
          </Button>
        </Menu.Target>
        <Menu.Dropdown>
          {EXPORTS.map(([path, label, format]) => (
            <Menu.Item
              key={path}
              component="a"
              href={`/api/v1/runs/${api.id}/${path}`}
              download
              rightSection={<Format name={format} />}
            >
              {label}
            </Menu.Item>
          ))}
          <Menu.Divider />
          <Menu.Item
            rightSection={<Format name="kubeconfig" />}
            onClick={() => kubeconfig.mutate(store.playheadMs)}
          >
            The cluster at the playhead
          </Menu.Item>
        </Menu.Dropdown>
      </Menu>
      <Modal
        opened={kubeconfig.isSuccess || kubeconfig.isError}
        onClose={kubeconfig.reset}
        size="lg"
        title={`The cluster at ${formatClock(kubeconfig.variables ?? 0)}, in kubectl`}
      >
        <ErrorAlert error={kubeconfig.error} title="The kubeconfig could not be made" />
        {kubeconfig.isSuccess && (
          <Stack gap="xs">
            <Code block>kubectl --kubeconfig {filename} get pods -A</Code>
            <Text size="sm" c="dimmed">
              The file holds a credential. It can only read, only this run, and only for 12 hours.
            </Text>
          </Stack>
        )}
      </Modal>
    </>
  );
}
