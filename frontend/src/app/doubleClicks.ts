import { queryClient } from "../api/client";

const ACTING = "[role=menuitem], button[data-edits], [data-edits] button";

/**
 * Ignores the rest of a double click whose first click sent a request, chose from a menu, or
 * pressed a button that is marked, or is in something marked, `data-edits`.
 *
 * A disabled button is not enough. The server can answer between the two clicks, and the second
 * then lands on whatever is there now: on Cancel, in the run that Rerun has just opened.
 */
export function ignoreSecondClicks(): void {
  let acted = false;
  queryClient.getMutationCache().subscribe(({ type }) => {
    if (type === "added") acted = true;
  });
  const judge = (event: MouseEvent) => {
    if (event.detail <= 1) {
      acted = event.target instanceof Element && event.target.closest(ACTING) !== null;
    } else if (acted) {
      event.preventDefault();
      event.stopPropagation();
    }
  };
  addEventListener("click", judge, { capture: true });
}
