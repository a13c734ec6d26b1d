import { statSync } from "node:fs";
import {
  access,
  chmod,
  constants,
  copyFile,
  link,
  mkdir,
  open,
  readFile,
  rename,
  rm,
  rmdir,
  writeFile,
} from "node:fs/promises";
import { dirname, join, sep } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { STATE_SCHEMA } from "../../database/catalog.js";
import { codeOf, ifMissing, inBackground } from "../../errors.js";
import { notify, type RunOptions } from "../../options.js";
import { type FileLock, lockFile } from "../../runtime/lock.js";

const LOCK = `${STATE_SCHEMA}/lock`;
const STAGING = `${STATE_SCHEMA}/staging`;
const COMMIT = `${STATE_SCHEMA}/commit.json`;

interface Commit {
  /** Staged files and where each goes, in order. */
  moves: [from: string, to: string][];
  removals: string[];
}

/**
 * Changes several files of a folder as one: write aside, record the commit, rename.
 * Once the record exists the commit holds, and whoever next takes the lock finishes it. Paths start at the root.
 */
export class FolderJournal {
  private readonly staged = new Map<string, string>();
  private readonly removals = new Set<string>();
  private syncs: Promise<void>[] = [];
  private count = 0;
  private lock: FileLock | undefined;
  /** The topmost folder that taking the lock had to make. */
  private made: string | undefined;

  constructor(readonly root: string) {}

  async acquire(options: RunOptions): Promise<void> {
    for (let tries = 0; !this.lock; tries++) {
      if (tries === 1) notify(options, `Waiting for another run that is writing to ${this.root}.`);
      if (tries > 0) await sleep(100, undefined, { signal: options.signal });
      this.made = await mkdir(this.at(STATE_SCHEMA), { recursive: true });
      this.lock = await lockFile(this.at(LOCK)).catch(ifMissing);
    }
    await this.finishCommit();
    await this.rollback();
  }

  async hasUnfinishedCommit(): Promise<boolean> {
    return (await this.readText(COMMIT)) !== undefined;
  }

  /** Where the file is now, for this run: its staged copy if it has one. */
  current(file: string): string {
    return this.at(this.staged.get(file) ?? file);
  }

  /** Asked of every batch's file in every run, where waiting for a thread would cost more than the answer. */
  sizeOf(file: string): number | undefined {
    return statSync(this.current(file), { throwIfNoEntry: false })?.size;
  }

  readText(file: string): Promise<string | undefined> {
    return readFile(this.at(file), "utf8").catch(ifMissing);
  }

  /** Has `write` make the file's next content, at the path that it is given. */
  async stage<T>(file: string, write: (path: string) => Promise<T>): Promise<T> {
    const aside = `${STAGING}/${++this.count}`;
    await mkdir(this.at(STAGING), { recursive: true });
    const result = await write(this.at(aside));
    this.syncs.push(inBackground(sync(this.at(aside))));
    this.staged.delete(file);
    this.staged.set(file, aside);
    this.removals.delete(file);
    return result;
  }

  /** Stages a committed file under a second name, as a link where the file system has them. */
  async stageCopy(from: string, to: string): Promise<void> {
    await this.stage(to, (path) => link(this.at(from), path).catch(() => copyFile(this.at(from), path)));
    await this.restrict(to, from);
  }

  /** Keeps from a staged file all those who cannot read a committed one, for its own mode or a folder's. */
  async restrict(file: string, like: string): Promise<void> {
    let allowed = statSync(this.at(like), { throwIfNoEntry: false })?.mode;
    if (allowed === undefined) return;
    for (let folder = dirname(this.at(like)); folder !== this.root; folder = dirname(folder))
      for (const bits of [0o070, 0o007]) if (!(statSync(folder).mode & bits & 0o111)) allowed &= ~bits;
    const { mode } = statSync(this.current(file));
    if (mode & 0o077 & ~allowed) await chmod(this.current(file), mode & (allowed | 0o700));
  }

  stageJson(file: string, value: unknown): Promise<void> {
    return this.stage(file, (path) => writeFile(path, `${JSON.stringify(value, null, 2)}\n`));
  }

  remove(file: string): void {
    this.staged.delete(file);
    this.removals.add(file);
  }

  async commit(): Promise<void> {
    const commit: Commit = {
      moves: [...this.staged].map(([to, from]) => [from, to]),
      removals: [...this.removals],
    };
    // Whatever could stop a rename is met now, while the run can still be given up.
    const changed = [...this.staged.keys(), ...this.removals];
    for (const folder of new Set(changed.map((file) => dirname(this.at(file))))) {
      await mkdir(folder, { recursive: true });
      await access(folder, constants.W_OK);
    }
    await this.stageJson(COMMIT, commit);
    await Promise.all([...this.syncs, this.syncFolders([...this.staged.values()])]);
    await rename(this.current(COMMIT), this.at(COMMIT));
    this.made = undefined;
    await this.finishCommit();
    await this.rollback();
  }

  async rollback(): Promise<void> {
    await Promise.allSettled(this.syncs);
    this.syncs = [];
    this.staged.clear();
    this.removals.clear();
    if (!(await this.hasUnfinishedCommit())) await rm(this.at(STAGING), { recursive: true, force: true });
  }

  /** A folder into which nothing was ever committed is left as it was found. */
  async release(): Promise<void> {
    const { lock } = this;
    if (!lock) return;
    this.lock = undefined;
    try {
      await this.rollback();
      if (!this.made) return;
      await rm(this.at(LOCK));
      await removeEmptyFolders(this.at(STATE_SCHEMA), dirname(this.made));
    } finally {
      await lock.close();
    }
  }

  private async finishCommit(): Promise<void> {
    const record = await this.readText(COMMIT);
    if (record === undefined) return;
    const { moves, removals }: Commit = JSON.parse(record);
    await this.syncFolders([COMMIT]);
    const move = async ([from, to]: Commit["moves"][number]): Promise<void> => {
      await mkdir(dirname(this.at(to)), { recursive: true });
      await rename(this.at(from), this.at(to)).catch(ifMissing);
    };
    for (const each of moves.slice(0, -1)) await move(each);
    for (const file of removals) {
      await rm(this.at(file), { force: true });
      await removeEmptyFolders(dirname(this.at(file)), this.root);
    }
    // The last file staged announces the others, so it moves when all else is done.
    for (const each of moves.slice(-1)) await move(each);
    await this.syncFolders([...moves.map(([, to]) => to), ...removals]);
    await rm(this.at(COMMIT));
    // A record that came back would move the next run's staged files.
    await this.syncFolders([COMMIT]);
  }

  /** Makes the names of these files outlast a power cut, by syncing the folders from each up to the root. */
  private async syncFolders(files: readonly string[]): Promise<void> {
    const folders = new Set([this.root]);
    for (const file of files)
      for (let folder = dirname(this.at(file)); !folders.has(folder); folder = dirname(folder))
        folders.add(folder);
    await Promise.all([...folders].map(syncFolder));
  }

  private at(file: string): string {
    const path = join(this.root, file);
    if (!path.startsWith(join(this.root, sep))) throw new Error(`${file} lies outside ${this.root}.`);
    return path;
  }
}

async function sync(path: string): Promise<void> {
  const handle = await open(path, process.platform === "win32" ? "r+" : "r");
  await handle.datasync().finally(() => handle.close());
}

/** The folder may have been removed, and Windows and some network file systems cannot sync one. */
async function syncFolder(path: string): Promise<void> {
  try {
    const handle = await open(path, "r");
    await handle.sync().finally(() => handle.close());
  } catch (error) {
    if (!["EINVAL", "EISDIR", "ENOTSUP", "EPERM"].includes(codeOf(error) ?? "")) ifMissing(error);
  }
}

async function removeEmptyFolders(from: string, upTo: string): Promise<void> {
  try {
    for (let folder = from; folder.length > upTo.length; folder = dirname(folder)) await rmdir(folder);
  } catch (error) {
    if (codeOf(error) !== "ENOTEMPTY") ifMissing(error);
  }
}
