import { formatClock } from "../../lib/format";
import { useAt } from "../data/queries";
import { duration } from "../data/runApi";
import { Dimmed, Loaded, TextButton } from "../parts";
import { useRun } from "../session";
import { EventObject, EventReason } from "../tables/lists";
import classes from "./details.module.css";
import { Section } from "./parts";

const SHOWN = 8;

export function LatestEvents() {
  const { store } = useRun();
  const events = useAt(["latest events"], (api, atMs) =>
    api.events({ at: duration(atMs), sort: "-time", limit: SHOWN }),
  );
  return (
    <Section
      title="Latest events"
      action={<TextButton onClick={() => store.openTab("events")}>All events</TextButton>}
    >
      <Loaded query={events}>
        {({ items }) => (
          <ul className={classes.events}>
            {items.map((event) => (
              <li key={`${event.object} ${event.at_ms} ${event.message}`} title={event.message}>
                <Dimmed>{formatClock(event.at_ms)}</Dimmed>
                <EventReason event={event} />
                <EventObject event={event} />
              </li>
            ))}
            {!items.length && (
              <li>
                <Dimmed>None yet.</Dimmed>
              </li>
            )}
          </ul>
        )}
      </Loaded>
    </Section>
  );
}
