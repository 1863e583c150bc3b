import { formatDuration, formatNumber, plural } from "../../lib/format";
import { useQueue } from "../data/queries";
import { splitKey } from "../looks";
import { Dimmed, Loaded, Meter, TextButton } from "../parts";
import { useRun } from "../session";
import { podName } from "../timeline/bars";
import classes from "./details.module.css";
import { Section } from "./parts";

const MOST_GROUPS = 6;

function whoWaits(workloads: string[], pod: string): string {
  const [first, ...others] = workloads.map((key) => splitKey(key).name);
  if (!first) return podName(pod);
  return others.length ? `${first} and others` : first;
}

export function PendingQueue() {
  const { store } = useRun();
  const queue = useQueue();
  const pending = queue.data?.pending;
  const showAll = () => store.openTab("pods", { tableState: "pending", scope: "playhead" });
  return (
    <Section
      title={<>Pending, by reason {pending ? <Dimmed>{formatNumber(pending)}</Dimmed> : null}</>}
      action={pending ? <TextButton onClick={showAll}>List them</TextButton> : null}
    >
      <Loaded query={queue}>
        {({ groups, pending, at_ms }) => (
          <ul className={classes.groups}>
            {groups
              .slice(0, MOST_GROUPS)
              .map(({ reason, message, count, since_ms, pod, workloads }) => (
                <li key={`${reason} ${message}`}>
                  <div>
                    <b>{reason}</b>
                    <span>{plural(count, "pod")}</span>
                  </div>
                  <Meter value={count / pending} color="var(--pod-pending)" />
                  <p title={message}>{message.split(". ")[0]}</p>
                  <div>
                    <Dimmed>
                      {whoWaits(workloads, pod)}, for {formatDuration(at_ms - since_ms)}
                    </Dimmed>
                    <TextButton
                      aria-label={`Why is ${podName(pod)} pending?`}
                      onClick={() => {
                        store.seek(at_ms);
                        store.selectPod(pod, at_ms);
                        store.set({ podTab: "why" });
                      }}
                    >
                      Why?
                    </TextButton>
                  </div>
                </li>
              ))}
            {groups.length > MOST_GROUPS && (
              <li>
                <Dimmed>and {plural(groups.length - MOST_GROUPS, "smaller group")}</Dimmed>
              </li>
            )}
            {!groups.length && (
              <li>
                <Dimmed>No pod is waiting for a node.</Dimmed>
              </li>
            )}
          </ul>
        )}
      </Loaded>
    </Section>
  );
}
