import { createHash } from "node:crypto";
import { once } from "node:events";
import { stat, writeFile } from "node:fs/promises";
import { createServer } from "node:net";
import { basename, dirname, resolve } from "node:path";
import { brotliDecompressSync } from "node:zlib";
import type { DuckDBInstance } from "@duckdb/node-api";
import { codeOf, ifMissing } from "../errors.js";
import { id, type Sql, sql } from "../sql/sql.js";
import { openDuckDb } from "./duckdb.js";
import { explain } from "./duckdb-errors.js";
import { failedWith } from "./engine.js";

export interface FileLock {
  close(): Promise<void>;
}

/** A DuckDB file with no tables, compressed. DuckDB would take several times as long to make one. */
const EMPTY_DATABASE = brotliDecompressSync(
  Buffer.from(
    "G/8vaB+nWThowWdGqHR46E99yRYNZnfimLTGeSZgfeoALBa8YOWC96obf6lN1gAuOOQA7xIAJMbfEuaioAECEJKsV0fj+bVmdZed/gN1VQoKCcik1UoSx1k5zQHgtxwA2PaHhhDr82V/+hezI3qvyuL+eXsDAAjgAl4AqABgAkCP8QM=",
    "base64",
  ),
);

let holder: Promise<DuckDBInstance> | undefined;
const claimed = new Set<string>();

/**
 * Takes the kernel's lock on a file, which it makes if need be, or returns nothing when another holds it.
 * Closing frees the lock, and so does the death of the process. Node has no call for this, but DuckDB
 * locks each database that it attaches, on every system that crivo runs on.
 */
export async function lockFile(path: string): Promise<FileLock | undefined> {
  const folder = await stat(dirname(path), { bigint: true });
  const name = createHash("sha1")
    .update([process.pid, performance.timeOrigin, folder.dev, folder.ino, basename(path)].join())
    .digest("hex");
  const unclaim = await claim(name);
  if (!unclaim) return undefined;
  const close = (): Promise<void> => run(sql`detach database if exists ${id(name)}`).finally(unclaim);
  try {
    if (await attach(resolve(path), name)) return { close };
  } catch (error) {
    await close();
    throw error;
  }
  await close();
  return undefined;
}

/** False if another holds the file, or removed it meanwhile: a lock on a removed file keeps nobody out. */
async function attach(path: string, name: string): Promise<boolean> {
  const statement = sql`attach ${path} as ${id(name)} (type duckdb)`;
  await writeFile(path, EMPTY_DATABASE, { flag: "wx" }).catch((error) => {
    if (codeOf(error) !== "EEXIST") throw error;
  });
  const before = await identityOf(path);
  const isSameFile = async (): Promise<boolean> =>
    before !== undefined && before === (await identityOf(path));
  try {
    await run(statement).catch(async (error) => {
      if (failedWith(error, "lock")) throw error;
      // Whoever made the file died, or has yet to fill it. All write the same bytes, so none does harm.
      await writeFile(path, EMPTY_DATABASE, { flag: "r+" });
      await run(statement);
    });
  } catch (error) {
    if (failedWith(error, "lock") || !(await isSameFile())) return false;
    throw error;
  }
  return isSameFile();
}

async function identityOf(path: string): Promise<string | undefined> {
  const file = await stat(path, { bigint: true }).catch(ifMissing);
  return file && `${file.ino}:${file.birthtimeNs}`;
}

/**
 * The kernel's lock does not hold within a process, where even to open and close the file would drop it.
 * Worker threads share no variable, so on Linux they also take a socket's name, which only one can have.
 */
async function claim(name: string): Promise<(() => void) | undefined> {
  if (claimed.has(name)) return undefined;
  claimed.add(name);
  const server = createServer((socket) => socket.destroy()).unref();
  const unclaim = (): void => {
    server.close();
    claimed.delete(name);
  };
  if (process.platform !== "linux") return unclaim;
  server.listen({ path: `\0crivo-${name}`, exclusive: true });
  if ((await once(server, "listening").catch(codeOf)) !== "EADDRINUSE") return unclaim;
  unclaim();
  return undefined;
}

/** Holds the locks of every run, apart from the instances in which users' SQL could see or detach them. */
export function lockHolder(): Promise<DuckDBInstance> {
  holder ??= openDuckDb(":memory:", { threads: "1" });
  return holder;
}

async function run({ text }: Sql): Promise<void> {
  const connection = await (await lockHolder()).connect();
  try {
    await connection.run(text);
  } catch (error) {
    throw explain(error);
  } finally {
    connection.closeSync();
  }
}
