import { QueryClient } from "@tanstack/react-query";
import createClient from "openapi-fetch";
import { noteReply } from "./connection";
import type { components, paths } from "./schema";

export type Schemas = components["schemas"];

/** One thing that is wrong with an input, and where. */
export interface Problem {
  message: string;
  reason?: string | null;
  field?: string | null;
  file?: string | null;
  line?: number | null;
}

/** The Kubernetes `Status` that the server answered with. Code 0 means that it did not answer. */
export class ApiError extends Error {
  constructor(
    message: string,
    readonly code: number,
    readonly reason = "",
    readonly problems: Problem[] = [],
  ) {
    super(message);
  }
}

export const csrfToken = () => document.cookie.match(/(?:^|; )kubesim_csrf=([^;]+)/)?.[1] ?? "";

export const api = createClient<paths>();

api.use({
  onRequest({ request }) {
    request.headers.set("X-CSRFToken", csrfToken());
  },
  onResponse({ response }) {
    noteReply(response.status);
  },
  onError({ request }) {
    if (request.signal.aborted) return;
    noteReply(0);
    return new ApiError("The server is not answering.", 0);
  },
});

interface Status {
  message?: string;
  reason?: string;
  details?: { causes?: Problem[] };
}

/** The body of a successful reply; anything else is thrown as an `ApiError`. */
export async function unwrap<Data>(
  reply: Promise<{ data?: Data; error?: unknown; response: Response }>,
): Promise<Data> {
  const { data, error, response } = await reply;
  if (response.ok) return data as Data;
  // The server's own message is for programs, which send a token.
  if (response.status === 401) throw new ApiError("Your session has ended.", 401);
  const status = (error ?? {}) as Status;
  const message = status.message ?? `The server answered with status ${response.status}.`;
  throw new ApiError(message, response.status, status.reason, status.details?.causes);
}

const worthRetrying = (error: Error) =>
  error instanceof ApiError && (error.code === 0 || error.code >= 502);

export const queryClient = new QueryClient({
  defaultOptions: {
    // The server is often on this very machine, so being offline says nothing about reaching it.
    queries: {
      networkMode: "always",
      retry: (failures, error) => failures < 2 && worthRetrying(error),
    },
    mutations: { networkMode: "always" },
  },
});
