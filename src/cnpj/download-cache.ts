import { createHash } from "node:crypto";
import { lstat, mkdir, readdir, rm, stat } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { ifMissing, UsageError } from "../errors.js";
import { notify, type RunOptions } from "../options.js";
import { type FileLock, lockFile } from "../runtime/lock.js";
import type { ListedZip, Listing } from "./share.js";

const ABANDONED_MS = 7 * 24 * 3600 * 1000;

function digest(text: string): string {
  return createHash("sha256").update(text).digest("hex").slice(0, 12);
}

/** Where a month's downloads wait until it is loaded. It outlives a run that fails or is killed. */
export class DownloadCache {
  readonly dir: string;
  private readonly lockPath: string;
  private lock: FileLock | undefined;

  constructor(
    private readonly listing: Listing,
    private readonly options: RunOptions,
  ) {
    this.dir = join(options.tempDir ?? tmpdir(), `crivo-downloads-${process.getuid?.() ?? "own"}`);
    this.lockPath = join(this.dir, `${digest(listing.zips.map((zip) => zip.identity).join())}.lock`);
  }

  async open(): Promise<void> {
    await mkdir(this.dir, { recursive: true, mode: 0o700 });
    const { uid } = await lstat(this.dir);
    if (uid !== (process.getuid?.() ?? uid))
      throw new UsageError(`${this.dir} belongs to another user. Choose another folder with --temp-dir.`);
    for (let tries = 0; ; tries++) {
      this.lock ??= await lockFile(this.lockPath);
      if (this.lock) return this.sweep();
      if (tries === 0)
        notify(this.options, `Waiting for another run that is downloading ${this.listing.month}.`);
      await sleep(200, undefined, { signal: this.options.signal });
    }
  }

  /** The name identifies the upload, so a download of an earlier upload is never reused. */
  pathOf({ name, identity }: ListedZip): string {
    return join(this.dir, `${this.listing.month}-${digest(identity)}-${name}`);
  }

  /** How much of the zip is here, finished or not. */
  async bytesOf(zip: ListedZip): Promise<{ bytes: number; isWhole: boolean }> {
    const whole = await stat(this.pathOf(zip)).catch(ifMissing);
    const found = whole ?? (await stat(`${this.pathOf(zip)}.part`).catch(ifMissing));
    return { bytes: found?.size ?? 0, isWhole: whole?.size === zip.size };
  }

  async remove(zips: readonly ListedZip[]): Promise<void> {
    for (const zip of this.lock ? zips : []) await rm(this.pathOf(zip), { force: true });
  }

  async close(): Promise<void> {
    if (this.lock) await rm(this.lockPath, { force: true }).finally(() => this.lock?.close());
  }

  /** Frees what was downloaded for another month or upload and then left for a week. */
  private async sweep(): Promise<void> {
    const own = [this.lockPath, ...this.listing.zips.map((zip) => this.pathOf(zip))];
    for (const path of (await readdir(this.dir)).map((name) => join(this.dir, name))) {
      const age = Date.now() - ((await stat(path).catch(ifMissing))?.mtimeMs ?? 0);
      if (age > ABANDONED_MS && !own.includes(path.replace(/\.part$/, ""))) await rm(path, { force: true });
    }
  }
}
