/**
 * Loads one thing at a time and skips to the newest request, so that a drag across the timeline
 * neither floods the server nor waits behind answers that nobody wants any more.
 */
export class LatestLoader<Request, Answer> {
  /** The last answer, which stays to be drawn while the next is on its way. */
  answer: Answer | null = null;
  error: Error | null = null;
  busy = false;
  private wanted: { key: string; request: Request } | null = null;

  constructor(
    private readonly load: (request: Request) => Promise<Answer>,
    private readonly onSettled: () => void,
  ) {}

  /** Requests with equal keys are taken to be equal. */
  want(key: string, request: Request): void {
    if (key === this.wanted?.key) return;
    this.wanted = { key, request };
    this.retry();
  }

  retry(): void {
    if (!this.busy) void this.run();
  }

  private async run(): Promise<void> {
    const asked = this.wanted;
    if (!asked) return;
    this.busy = true;
    try {
      this.answer = await this.load(asked.request);
      this.error = null;
    } catch (error) {
      this.error = error as Error;
    }
    this.busy = false;
    if (this.wanted?.key !== asked.key) void this.run();
    this.onSettled();
  }
}
