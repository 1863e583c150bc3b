import { Button, CopyButton } from "@mantine/core";
import { useMemo } from "react";
import { stringify } from "yaml";
import classes from "./details.module.css";

/** The pod as `kubectl get -o yaml` would print it. */
export default function Spec({ object }: { object: object }) {
  const text = useMemo(
    () => stringify(object, { version: "1.1", indentSeq: false, lineWidth: 0 }),
    [object],
  );
  return (
    <div className={classes.spec}>
      <CopyButton value={text}>
        {({ copied, copy }) => (
          <Button size="compact-xs" variant="default" onClick={copy}>
            {copied ? "Copied" : "Copy"}
          </Button>
        )}
      </CopyButton>
      <pre>{text}</pre>
    </div>
  );
}
