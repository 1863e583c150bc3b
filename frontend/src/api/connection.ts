import { useSyncExternalStore } from "react";

/** What the latest request found. */
export type Connection = "up" | "down" | "signed out";

let connection: Connection = "up";
const listeners = new Set<() => void>();

function connectionOf(status: number): Connection {
  if (status === 401) return "signed out";
  // A proxy answers with one of these for a server that has stopped.
  return [0, 502, 503, 504].includes(status) ? "down" : "up";
}

/** Takes the status of a reply, or 0 if there was none. */
export function noteReply(status: number): void {
  connection = connectionOf(status);
  for (const listener of listeners) listener();
}

function subscribe(listener: () => void) {
  listeners.add(listener);
  return () => void listeners.delete(listener);
}

export const useConnection = () => useSyncExternalStore(subscribe, () => connection);

/** The sign-in page, which comes back to this view afterwards. */
export function signIn(): void {
  location.assign(`/login?next=${encodeURIComponent(location.pathname + location.search)}`);
}
