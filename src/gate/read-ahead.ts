import { inBackground } from "../errors.js";
import type { Batch } from "../read/batch.js";
import type { InputFile } from "../read/inputs/inputs.js";
import type { LoadHistory } from "./history/loads.js";

/**
 * Yields each table with its batch. The later tables are read while the caller works on the earlier ones.
 * Once a read or the caller has failed, no other read starts and no other table is yielded.
 */
export async function* readAhead<Table extends { history: LoadHistory; files: InputFile[] }>(
  tables: readonly Table[],
): AsyncGenerator<[Table, Batch]> {
  for (const file of tables.flatMap(({ files }) => files)) file.expect?.();
  let isStopped = false;
  let lastRead: Promise<unknown> = Promise.resolve();
  const reads = tables.map((table) => {
    const read = lastRead.then(() => (isStopped ? Promise.reject() : table.history.read(table.files)));
    lastRead = inBackground(read);
    return { table, read };
  });
  try {
    for (const { table, read } of reads) {
      // A failed read rejects all those after it, so this throws early even if this table's read is done.
      await Promise.race([lastRead, read]);
      yield [table, await read];
    }
  } finally {
    isStopped = true;
    await lastRead.catch(() => {});
  }
}
