const turns = new Map<string, Promise<void>>();

/**
 * DuckDB's lock on a file holds against other processes only, so runs within this one take turns.
 * Resolves to the function that ends the turn.
 */
export async function takeTurn(path: string): Promise<() => void> {
  while (turns.has(path)) await turns.get(path);
  let done: () => void;
  turns.set(path, new Promise((resolve) => (done = resolve)));
  return () => {
    turns.delete(path);
    done();
  };
}
