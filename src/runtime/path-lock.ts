import { readlink, realpath, stat } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { ifMissing } from "../errors.js";

const turns = new Map<string, Promise<void>>();

/**
 * DuckDB's lock on a file holds against other processes only, so runs within this one take turns,
 * by whatever path each names the file. Resolves to the function that ends the turn.
 */
export async function lockPath(path: string): Promise<() => void> {
  const ends = [await waitFor(await realPathOf(path))];
  // Hard links share only the inode.
  const file = await stat(path, { bigint: true }).catch(() => undefined);
  if (file) ends.push(await waitFor(`${file.dev}:${file.ino}`));
  return () => {
    for (const end of ends) end();
  };
}

/** The path with its symbolic links followed, even if the file or its folders are yet to be made. */
export async function realPathOf(path: string): Promise<string> {
  const real = await realpath(path).catch(ifMissing);
  if (real !== undefined) return real;
  const folder = await realPathOf(dirname(path));
  const target = await readlink(path).catch(() => undefined);
  return target === undefined ? join(folder, basename(path)) : realPathOf(resolve(folder, target));
}

async function waitFor(key: string): Promise<() => void> {
  while (turns.has(key)) await turns.get(key);
  let done: () => void;
  turns.set(key, new Promise((resolve) => (done = resolve)));
  return () => {
    turns.delete(key);
    done();
  };
}
