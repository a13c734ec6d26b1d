import { readlink, realpath, stat } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { ifMissing } from "../errors.js";

const locks = new Map<string, Promise<void>>();

/**
 * DuckDB's lock on a file holds against other processes only, so runs within this one wait here,
 * by whatever path each names the file. Resolves to the function that frees the lock.
 */
export async function lockPath(path: string): Promise<() => void> {
  const releases = [await waitFor(await realPathOf(path))];
  // Hard links share only the inode.
  const file = await stat(path, { bigint: true }).catch(() => undefined);
  if (file) releases.push(await waitFor(`${file.dev}:${file.ino}`));
  return () => {
    for (const release of releases) release();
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
  while (locks.has(key)) await locks.get(key);
  let done: () => void;
  locks.set(key, new Promise((resolve) => (done = resolve)));
  return () => {
    locks.delete(key);
    done();
  };
}
