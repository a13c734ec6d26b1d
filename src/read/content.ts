import type { Workspace } from "../runtime/workspace.js";
import type { Sql } from "../sql/sql.js";
import type { InputIdentity } from "./batch.js";
import { asUtf8 } from "./encoding.js";
import { readCsv } from "./formats/csv/csv.js";
import { isJson, readJson } from "./formats/json/json.js";
import { parquetRows } from "./formats/parquet/parquet.js";
import { Fingerprint } from "./inputs/fingerprint.js";
import type { Content } from "./inputs/unpack.js";
import type { Sink } from "./spool/sink.js";
import { TextWindow } from "./window.js";

/** Sends the records to the sink. Parquet has none to send, and gives a query on the file, numbered from `first`. */
export async function readContent(
  content: Content,
  identity: string | undefined,
  sink: Sink,
  { duckdb, options }: Workspace,
): Promise<InputIdentity & { query?: (first: number) => Sql }> {
  const { name, stored } = content;
  const fingerprint = new Fingerprint();
  let sizeBytes = 0;
  const report = (total: number): void =>
    options.onProgress?.({
      kind: "progress",
      task: `reading ${name}`,
      done: sizeBytes,
      total,
      unit: "bytes",
    });
  async function* chunks(): AsyncGenerator<Buffer> {
    for await (const chunk of content.chunks()) {
      if (identity === undefined) fingerprint.add(chunk);
      options.signal?.throwIfAborted();
      report(content.size ?? Number.POSITIVE_INFINITY);
      sizeBytes += chunk.length;
      yield chunk;
    }
    report(sizeBytes);
  }

  let query: ((first: number) => Sql) | undefined;
  if (stored) {
    for await (const _ of chunks());
    if (stored.format === "parquet")
      query = await duckdb.apart((engine) => parquetRows(stored.path, sink, engine));
    else await (await import("./formats/xlsx/xlsx.js")).readXlsx(stored.path, sink);
  } else {
    const text = asUtf8(chunks(), sink);
    try {
      const window = new TextWindow(text);
      await window.advance(0);
      await (isJson(window.bytes, name) ? readJson(window, sink) : readCsv(window, sink));
    } finally {
      await text.return(undefined);
    }
  }
  await sink.drain();
  return { name, sizeBytes, fingerprint: identity ?? fingerprint.digest(), query };
}
