import type { Run } from "./types";

export interface StreamListener {
  onRun(run: Run): void;
  /** The server now holds more of the journal or, after a `reset`, another journal. */
  onJournal(reset: boolean): void;
  onConnection(connected: boolean): void;
  /** The run was deleted, or the user is signed out: asking over HTTP will say which. */
  onRefused(): void;
}

interface Message {
  type: "status" | "pods" | "nodes" | "reset" | "end";
  cursor?: string;
  run?: Run;
}

const BAD_CURSOR = 4400;
const REFUSALS = [4401, 4404];
const FIRST_RETRY_MS = 500;
const LONGEST_RETRY_MS = 5000;

/**
 * Follows a run over its websocket until it ends or the returned function is called.
 *
 * It subscribes to no node. A chunk of a large run changes thousands of pods, and the page draws
 * at the resolution of its pixels, so each frame only says that there is more to fetch.
 */
export function watchRun(id: number, listener: StreamListener): () => void {
  let cursor = "latest";
  let retryMs = FIRST_RETRY_MS;
  let timer: number | undefined;
  let socket: WebSocket;
  let over = false;

  function receive(event: MessageEvent<string>) {
    const message: Message = JSON.parse(event.data);
    retryMs = FIRST_RETRY_MS;
    over = message.type === "end";
    listener.onConnection(true);
    if (message.run) listener.onRun(message.run);
    if (message.type !== "pods") listener.onJournal(message.type === "reset");
    if (message.cursor) {
      cursor = message.cursor;
      if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify({ ack: cursor }));
    }
  }

  function closed({ code }: CloseEvent) {
    if (over) return;
    if (REFUSALS.includes(code)) return listener.onRefused();
    if (code === BAD_CURSOR) cursor = "latest";
    listener.onConnection(false);
    timer = window.setTimeout(connect, retryMs);
    retryMs = Math.min(retryMs * 2, LONGEST_RETRY_MS);
  }

  function connect() {
    const query = new URLSearchParams({ after: cursor, nodes: "" });
    socket = new WebSocket(`${location.origin.replace("http", "ws")}/ws/runs/${id}?${query}`);
    socket.onmessage = receive;
    socket.onclose = closed;
  }

  connect();
  return () => {
    over = true;
    clearTimeout(timer);
    socket.onmessage = null;
    // Closing a socket that is still connecting is logged as an error.
    if (socket.readyState === WebSocket.CONNECTING) socket.onopen = () => socket.close();
    else socket.close();
  };
}
