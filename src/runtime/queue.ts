/** Runs work in the order in which it was given, one piece at a time. A failure does not stop what follows. */
export class Queue {
  /** Settles when all the work given so far has ended. */
  idle: Promise<unknown> = Promise.resolve();

  run<T>(work: () => Promise<T>): Promise<T> {
    const result = this.idle.then(work);
    this.idle = result.catch(() => {});
    return result;
  }
}
