const STALLS_PER_STEP = 3;

/** Limits the requests under way. The limit halves when they keep stalling, and never rises again. */
export class Streams {
  private active = 0;
  private stalls = 0;
  private readonly waiting: { rank: number; start(): void }[] = [];

  constructor(public limit: number) {}

  /** The lowest rank goes first, so that a retry keeps its request's place in the queue. */
  async run<T>(rank: number, work: () => Promise<T>): Promise<T> {
    await new Promise<void>((start) => {
      this.waiting.push({ rank, start });
      this.waiting.sort((a, b) => a.rank - b.rank);
      this.admit();
    });
    try {
      return await work();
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

  private admit(): void {
    for (; this.active < this.limit && this.waiting.length > 0; this.active++) this.waiting.shift()?.start();
  }
}
