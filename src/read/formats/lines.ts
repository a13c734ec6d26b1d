import { plural } from "../../text.js";
import type { Layout } from "../header.js";
import type { Sink } from "../spool/sink.js";

/** The settings on lines that delimited and fixed-width text share. */

/** Whether a line is one that `only_rows` asks for. */
export function wantedTest({ read }: Layout): ((line: string) => boolean) | undefined {
  if (read.only_rows === undefined) return undefined;
  const pattern = new RegExp(read.only_rows);
  return (line) => pattern.test(line);
}

/** Says in the result how many rows `short_rows: pad` filled. */
export function notePadded(rows: number, sink: Pick<Sink, "name" | "leftOut">): void {
  if (rows > 0) sink.leftOut.push({ kind: "padded", name: `${plural(rows, "row")} of ${sink.name}` });
}
