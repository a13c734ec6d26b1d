import { appendFileSync, createReadStream, ftruncateSync, openSync, type ReadStream } from "node:fs";
import { type QueryOptions, readQuery } from "../destination/query.js";
import type { Layout } from "./rows.js";

const CHARACTERS_PER_WRITE = 65_536;

/**
 * A query's result as text, of any size. It is gathered in a scratch file, which stays readable once deleted,
 * so a query that fails or starts again has printed nothing, and a slow reader holds no lock.
 */
export function queryText(query: string, layout: Layout, options: QueryOptions): Promise<ReadStream> {
  return readQuery(query, options, async (run, scratch) => {
    const fd = openSync(scratch.path("result"), "a+");
    let text = layout([]);
    let pending = text.head;
    await run((columns) => {
      ftruncateSync(fd);
      text = layout(columns);
      pending = text.head;
      return (row) => {
        pending += text.row(row);
        if (pending.length < CHARACTERS_PER_WRITE) return;
        // Synchronous, so that the engine waits for the disk.
        appendFileSync(fd, pending);
        pending = "";
      };
    });
    appendFileSync(fd, pending + text.tail());
    return createReadStream("", { fd, start: 0 });
  });
}
