import type { Schemas } from "../api/client";
import { Finding } from "./Checks";

interface Props {
  redacted?: Schemas["Redaction"][];
  /** Not saved yet. */
  ahead?: boolean;
}

const MOST_SHOWN = 20;

/** Which credentials a saved text has placeholders for. */
export function Redacted({ redacted = [], ahead }: Props) {
  if (redacted.length === 0) return null;
  return (
    <Finding
      look="info"
      title={ahead ? "Credentials will not be saved" : "Credentials were not saved"}
    >
      <div>Placeholders take the place of these values, in an export too.</div>
      {redacted.slice(0, MOST_SHOWN).map(({ object, field }) => (
        <div key={`${object} ${field}`}>
          <b>{object}</b> {field}
        </div>
      ))}
      {redacted.length > MOST_SHOWN && <div>And {redacted.length - MOST_SHOWN} more.</div>}
    </Finding>
  );
}
