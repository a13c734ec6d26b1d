const STALLS_PER_STEP = 3;

/** Limits the requests under way. The limit halves when they keep stalling, and never rises again. */
export class Streams {
  private active = 0;
  private stalls = 0;
  private readonly waiting: (() => void)[] = [];

  constructor(public limit: number) {}

  /** Runs work on a stream. `requeue` waits, at the head of the queue, until the limit allows the work to go on. */
  async run<T>(work: (requeue: () => Promise<void>) => Promise<T>): Promise<T> {
    await this.enter("push");
    try {
      return await work(() => {
        this.active--;
        return this.enter("unshift");
      });
    } finally {
      this.active--;
      this.admit();
    }
  }

  /** Returns whether the limit fell. */
  noteStall(): boolean {
    if (++this.stalls % STALLS_PER_STEP !== 0 || this.limit === 1) return false;
    this.limit = Math.floor(this.limit / 2);
    return true;
  }

  private enter(place: "push" | "unshift"): Promise<void> {
    return new Promise((start) => {
      this.waiting[place](start);
      this.admit();
    });
  }

  private admit(): void {
    for (; this.active < this.limit && this.waiting.length > 0; this.active++) this.waiting.shift()?.();
  }
}
