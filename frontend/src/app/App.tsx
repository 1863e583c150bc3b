import { lazy, Suspense } from "react";
import { Route, Switch } from "wouter";
import { Loading } from "../ui/states";

const RunPage = lazy(async () => ({ default: (await import("../run")).RunPage }));

export function App() {
  return (
    <>
      <header style={{ height: "var(--header-height)" }}>kubesim</header>
      <main>
        <Suspense fallback={<Loading />}>
          <Switch>
            <Route path="/runs/:id">{({ id }) => <RunPage key={id} id={id} />}</Route>
          </Switch>
        </Suspense>
      </main>
    </>
  );
}
