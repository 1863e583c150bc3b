import { Button } from "@mantine/core";
import { LogIn, Unplug } from "lucide-react";
import { useEffect } from "react";
import { api, queryClient } from "../api/client";
import { signIn, useConnection } from "../api/connection";
import classes from "./App.module.css";

const ASK_EVERY_MS = 2000;

/** Says that the page cannot be kept current, and brings it up to date once it can. */
export function ConnectionBanner() {
  const connection = useConnection();
  const cutOff = connection !== "up";
  useEffect(() => {
    if (!cutOff) return;
    // Every reply updates the connection, so there is nothing to do with this one.
    const timer = setInterval(() => api.GET("/api/v1/me").catch(() => {}), ASK_EVERY_MS);
    return () => {
      clearInterval(timer);
      void queryClient.invalidateQueries(
        { predicate: ({ queryKey, state }) => queryKey[0] === "me" || state.error !== null },
        { cancelRefetch: false },
      );
    };
  }, [cutOff]);
  if (!cutOff) return null;
  return (
    <div className={classes.banner} role="status">
      {connection === "down" ? (
        <>
          <Unplug size={15} />
          <span>
            <b>Cannot reach the server.</b> This page may be out of date. Trying again…
          </span>
        </>
      ) : (
        <>
          <LogIn size={15} />
          <span>
            <b>You are signed out.</b> This page may be out of date.
          </span>
          <Button size="compact-xs" flex="none" onClick={signIn}>
            Sign in
          </Button>
        </>
      )}
    </div>
  );
}
