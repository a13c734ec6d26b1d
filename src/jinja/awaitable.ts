/** Rendering stays synchronous until a host function returns a promise, which is rare. */
export type Awaitable<T> = T | Promise<T>;

export function after<T, R>(value: Awaitable<T>, next: (value: T) => Awaitable<R>): Awaitable<R> {
  return value instanceof Promise ? value.then(next) : next(value);
}

export function mapInOrder<T, R>(
  items: readonly T[],
  work: (item: T) => Awaitable<R>,
  results: R[] = [],
): Awaitable<R[]> {
  while (results.length < items.length) {
    const result = work(items[results.length] as T);
    if (result instanceof Promise) {
      return result.then((value) => {
        results.push(value);
        return mapInOrder(items, work, results);
      });
    }
    results.push(result);
  }
  return results;
}

/** Works through the items in order, and stops at the first that gives a result. */
export function firstResult<T, R>(
  items: readonly T[],
  work: (item: T, index: number) => Awaitable<R | undefined>,
  start = 0,
): Awaitable<R | undefined> {
  for (let index = start; index < items.length; index++) {
    const result = work(items[index] as T, index);
    if (result instanceof Promise) {
      return result.then((value) => (value === undefined ? firstResult(items, work, index + 1) : value));
    }
    if (result !== undefined) return result;
  }
  return undefined;
}
