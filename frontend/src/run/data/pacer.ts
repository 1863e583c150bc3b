import { Observable } from "../view/observable";

const SHORTEST_REST_MS = 200;
const LONGEST_REST_MS = 3000;
const POLL_MS = 30;

/**
 * Follows a value that changes faster than the server should be asked about it, such as the
 * playhead. It takes the next value only once the requests that the last one caused are answered,
 * and then pauses in proportion to how long they took. So requests never pile up on a large run.
 */
export class Pacer<Value> extends Observable {
  private wanted: Value;
  private timer: ReturnType<typeof setTimeout> | undefined;

  constructor(
    public value: Value,
    private readonly isBusy: () => boolean,
    private readonly restPerBusyMs: number,
  ) {
    super();
    this.wanted = value;
  }

  want(value: Value): void {
    this.wanted = value;
    if (this.timer === undefined) this.take();
  }

  /** Takes a value at once. */
  force(value: Value): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    this.want(value);
  }

  private take(): void {
    this.timer = undefined;
    if (this.wanted === this.value) return;
    this.value = this.wanted;
    this.awaitAnswers(Date.now());
    this.notify();
  }

  private awaitAnswers(sinceMs: number): void {
    this.timer = setTimeout(() => {
      if (this.isBusy()) return this.awaitAnswers(sinceMs);
      const restMs = Math.min((Date.now() - sinceMs) * this.restPerBusyMs, LONGEST_REST_MS);
      this.timer = setTimeout(() => this.take(), Math.max(restMs, SHORTEST_REST_MS));
    }, POLL_MS);
  }
}
