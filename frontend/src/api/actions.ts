/** Requests that change something on the server. */
import { type UseMutationOptions, useMutation } from "@tanstack/react-query";
import { useEffect, useRef } from "react";
import { ApiError } from "./client";
import { useConnection } from "./connection";

/**
 * A mutation that runs once at a time, and whose error goes when its cause does: when the server
 * can be reached again, or when `subject` changes. `subject` is whatever the request is made from,
 * and is compared as JSON.
 */
export function useAction<Data, Variables = void>(
  options: UseMutationOptions<Data, Error, Variables>,
  subject?: unknown,
) {
  // `isPending` only changes at the next render, and a second key press can come before that.
  const busy = useRef(false);
  const mutation = useMutation({
    ...options,
    onSettled: (...outcome) => {
      busy.current = false;
      return options.onSettled?.(...outcome);
    },
  });
  const { error, reset } = mutation;
  const sentAbout = useRef<string>(undefined);
  const about = JSON.stringify(subject);
  const connection = useConnection();
  const reconnected =
    connection === "up" && error instanceof ApiError && [0, 401].includes(error.code);
  useEffect(() => {
    if (error && (reconnected || about !== sentAbout.current)) reset();
  }, [error, reconnected, about, reset]);

  const mutate = (variables: Variables) => {
    if (busy.current) return;
    busy.current = true;
    sentAbout.current = about;
    mutation.mutate(variables);
  };
  return { ...mutation, mutate };
}
