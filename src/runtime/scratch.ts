import { type FileHandle, mkdir, mkdtemp, readdir, rename, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { messageOf, UsageError } from "../errors.js";
import { lockFile } from "./lock.js";

const PREFIX = "crivo-scratch-";
const LOCK = "in-use";

/** A private folder for one run's temporary files. What a killed run left is removed by the next. */
export class Scratch {
  private count = 0;

  private constructor(
    readonly dir: string,
    private readonly lock: FileHandle | undefined,
  ) {}

  static async create(tempDir: string = tmpdir()): Promise<Scratch> {
    try {
      await mkdir(tempDir, { recursive: true });
      await sweep(tempDir);
      const dir = await mkdtemp(resolve(tempDir, PREFIX));
      // Locked before it gets its name, so that no sweep can take a live folder for an abandoned one.
      const lock = await lockFile(join(dir, "starting"));
      await rename(join(dir, "starting"), join(dir, LOCK));
      return new Scratch(dir, lock);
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
    await rm(this.dir, { recursive: true, force: true, maxRetries: 3 });
    await this.lock?.close();
  }
}

async function sweep(tempDir: string): Promise<void> {
  for (const name of await readdir(tempDir)) {
    if (!name.startsWith(PREFIX)) continue;
    // Another user's folder cannot be opened, and is theirs to sweep.
    const lock = await lockFile(join(tempDir, name, LOCK), "r+").catch(() => undefined);
    if (lock) await rm(join(tempDir, name), { recursive: true, force: true }).finally(() => lock.close());
  }
}
