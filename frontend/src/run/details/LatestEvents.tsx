import { formatClock } from "../../lib/format";
import { usePlayheadQuery } from "../data/queries";
import { duration } from "../data/runApi";
import { Dimmed, Loaded, TextButton } from "../parts";
import { useRun } from "../session";
import { EventObject, EventReason } from "../tables/lists";
import classes from "./details.module.css";
import { Section } from "./parts";

const SHOWN = 8;
// Every pod that is scheduled has these too, and they would crowd out the rest.
const ROUTINE = ["SuccessfulCreate", "Pulling", "Pulled", "Created", "Started"];

export function LatestEvents() {
  const { store } = useRun();
  const events = usePlayheadQuery(["latest events"], (api, atMs) =>
    api.events({ at: duration(atMs), sort: "-time", limit: SHOWN * (ROUTINE.length + 1) }),
  );
  return (
    <Section
      title="Latest events"
      action={<TextButton onClick={() => store.openTab("events")}>All events</TextButton>}
    >
      <Loaded query={events}>
        {({ items }) => (
          <ul className={classes.events}>
            {items
              .filter(({ reason }) => !ROUTINE.includes(reason))
              .slice(0, SHOWN)
              .map((event) => (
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
