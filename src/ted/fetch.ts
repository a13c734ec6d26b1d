import { mkdir, rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { UsageError } from "../errors.js";
import { type HttpOptions, withHttp } from "../http/client.js";
import { ENDPOINTS, readTable, TED_API, type TedTable } from "./api.js";

export interface TedFetchOptions extends Pick<HttpOptions, "signal" | "onProgress" | "retryPolicy"> {
  /** The folder for the files. */
  out: string;
  /** Default: Transferegov's public API. */
  baseUrl?: string;
}

export interface TedFetchResult {
  tables: Record<TedTable, { file: string; rows: number }>;
}

/** Saves the Transferegov tables as JSON Lines. They refer to each other, so no file changes until all are whole. */
export async function tedFetch(options: TedFetchOptions): Promise<TedFetchResult> {
  if (!options?.out) throw new UsageError("Say where to save the files with --out DIR.");
  const { out, baseUrl = TED_API } = options;
  await mkdir(out, { recursive: true });
  const names = Object.keys(ENDPOINTS) as TedTable[];
  const tables = await withHttp(options, (http) =>
    Promise.all(
      names.map(async (name) => ({
        name,
        records: await readTable(http, baseUrl, name),
        file: join(out, `${name}.jsonl`),
        aside: join(out, `.${name}.${process.pid}.part`),
      })),
    ),
  );
  try {
    for (const { records, aside } of tables) await writeFile(aside, [...records, ""].join("\n"));
    for (const { aside, file } of tables) await rename(aside, file);
  } finally {
    for (const { aside } of tables) await rm(aside, { force: true });
  }
  const saved = tables.map(({ name, file, records }) => [name, { file, rows: records.size }]);
  return { tables: Object.fromEntries(saved) };
}
