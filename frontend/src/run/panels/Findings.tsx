import { CircleAlert, CircleCheck, TriangleAlert } from "lucide-react";
import { useState } from "react";
import { formatClock, plural } from "../../lib/format";
import { useSummary } from "../data/queries";
import { TextButton, useSelectObject } from "../parts";
import { useRun } from "../session";
import classes from "./panels.module.css";
import { type Finding, findings } from "./verdict";

const ICONS = { bad: CircleAlert, warning: TriangleAlert, good: CircleCheck };
const SHOWN_AT_FIRST = 2;
const MOST_SHOWN = 100;

function FindingLine({ finding }: { finding: Finding }) {
  const { store } = useRun();
  const selectObject = useSelectObject();
  const { tone, text, atMs, object, workload } = finding;
  const Icon = ICONS[tone];
  const show = (shownMs: number) => {
    store.seek(shownMs);
    if (object) selectObject(object, shownMs, workload);
  };
  return (
    <li data-tone={tone}>
      <Icon size={15} />
      <span title={text}>{text}</span>
      {atMs !== undefined && (
        <TextButton onClick={() => show(atMs)}>Show at {formatClock(atMs)}</TextButton>
      )}
    </li>
  );
}

/** What is stuck or went wrong, said before anything else. */
export function Findings() {
  const { run, store } = useRun();
  const summary = useSummary(false).data;
  const [expanded, setExpanded] = useState(false);
  if (!summary) return null;
  const all = findings(summary, run.status === "succeeded");
  const hidden = all.length - SHOWN_AT_FIRST;
  const warnings = summary.warnings.length;
  if (!all.length && !warnings) return null;
  return (
    <section className={classes.findings} data-tone={all[0]?.tone} aria-label="Findings">
      <ul data-expanded={expanded || undefined}>
        {all.slice(0, expanded ? MOST_SHOWN : SHOWN_AT_FIRST).map((finding) => (
          <FindingLine key={`${finding.object} ${finding.text}`} finding={finding} />
        ))}
      </ul>
      <div>
        {hidden > 0 && (
          <TextButton aria-expanded={expanded} onClick={() => setExpanded(!expanded)}>
            {expanded ? "Show fewer" : `${hidden} more`}
          </TextButton>
        )}
        {warnings > 0 && (
          <TextButton onClick={() => store.openTab("summary")}>
            {plural(warnings, "warning")}
          </TextButton>
        )}
      </div>
    </section>
  );
}
