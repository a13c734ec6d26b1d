import { existsSync } from "node:fs";
import { mkdir, mkdtemp, readdir, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { messageOf, UsageError } from "../errors.js";
import { type FileLock, lockFile } from "./lock.js";

const PREFIX = "crivo-run-";
const LOCK = "in-use";
/** Stands in a folder until it is locked, so that no sweep takes it for an abandoned one. */
const STARTING = "starting";

/** A private folder for one run's temporary files. What a killed run left is removed by the next. */
export class Scratch {
  private count = 0;

  private constructor(
    readonly dir: string,
    private readonly lock: Promise<FileLock | undefined>,
  ) {}

  static async create(tempDir: string = tmpdir()): Promise<Scratch> {
    try {
      await mkdir(tempDir, { recursive: true });
      const dir = await mkdtemp(resolve(tempDir, PREFIX));
      await writeFile(join(dir, STARTING), "");
      // The run does not wait for this. If it fails, the folder is only never swept.
      return new Scratch(
        dir,
        lockAndSweep(dir, tempDir).catch(() => undefined),
      );
    } catch (error) {
      throw new UsageError(
        `Cannot write scratch files: ${messageOf(error)}. Choose another folder with --temp-dir.`,
      );
    }
  }

  /** A fresh path that ends in `name`. */
  path(name: string): string {
    return join(this.dir, `${++this.count}-${name}`);
  }

  async remove(): Promise<void> {
    const lock = await this.lock;
    await rm(this.dir, { recursive: true, force: true, maxRetries: 3 }).finally(() => lock?.close());
  }
}

async function lockAndSweep(dir: string, tempDir: string): Promise<FileLock | undefined> {
  const lock = await lockFile(join(dir, LOCK));
  if (lock) await rm(join(dir, STARTING));
  const folders = (await readdir(tempDir)).filter((name) => name.startsWith(PREFIX));
  // Another user's folder cannot be opened, and is theirs to sweep.
  await Promise.allSettled(folders.map((name) => removeIfAbandoned(join(tempDir, name))));
  return lock;
}

async function removeIfAbandoned(dir: string): Promise<void> {
  if (!existsSync(join(dir, LOCK)) || existsSync(join(dir, STARTING))) return;
  const lock = await lockFile(join(dir, LOCK));
  if (lock) await rm(dir, { recursive: true, force: true }).finally(() => lock.close());
}
