import { useSearchParams } from "wouter";

/** One query parameter as state, so that a link restores the view. Empty means absent. */
export function useParam(name: string): [string, (value: string | null) => void] {
  const [params, setParams] = useSearchParams();
  const set = (value: string | null) => {
    // From the address itself, so that several parameters can be set in one event.
    const next = new URLSearchParams(location.search);
    if (value) next.set(name, value);
    else next.delete(name);
    setParams(next, { replace: true, state: history.state });
  };
  return [params.get(name) ?? "", set];
}

/** A list as one query parameter. No item may hold a comma. */
export function useListParam(name: string): [string[], (items: string[]) => void] {
  const [text, set] = useParam(name);
  return [text.split(",").filter(Boolean), (items) => set(items.join())];
}
