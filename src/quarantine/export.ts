import { once } from "node:events";
import { createReadStream, createWriteStream } from "node:fs";
import { mkdir, rename, rm, stat } from "node:fs/promises";
import { dirname } from "node:path";
import type { Writable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { writeTableFile } from "../database/table-files.js";
import { withDestination } from "../destination/destination.js";
import { CrivoError, messageOf, UsageError } from "../errors.js";
import { type Workspace, withWorkspace } from "../runtime/workspace.js";
import type { TypedColumn } from "../sql/column-type.js";
import { duckdbDialect } from "../sql/duckdb-dialect.js";
import { id, type Sql, sql } from "../sql/sql.js";
import { logs } from "./error-log.js";
import { addressOf, findQuarantine, isSelected, type QuarantineOptions } from "./selection.js";
import { writeWorkbook } from "./workbook.js";

export interface ExportOptions extends QuarantineOptions {
  /** A `.xlsx` or `.csv` file. Default: `<table>-quarantine.xlsx`. */
  out?: string;
  /** Replaces the file, with any corrections that it holds. */
  force?: boolean;
}

export interface ExportResult {
  table: string;
  file: string;
  rows: number;
}

const ERRORS: Sql = sql`array_to_string(list_transform(
  from_json(dq_error_log, '[{"column": "varchar", "message": "varchar"}]'),
  lambda entry: coalesce(entry."column", 'the row') || ' ' || entry.message), '; ')`;

/** Writes quarantined rows to a file in which a person can correct them, for `replay`. */
export async function exportQuarantine(options: ExportOptions): Promise<ExportResult> {
  const address = addressOf(options);
  return withWorkspace(options, (workspace) =>
    withDestination(address, { access: "read" }, workspace, async (destination) => {
      const stored = await findQuarantine(destination, options);
      const file = options.out ?? `${stored.name.replace(/[^\p{L}\p{N}_ -]/gu, "_")}-quarantine.xlsx`;
      if (!/\.(xlsx|csv)$/i.test(file))
        throw new UsageError(`--out takes a .xlsx or .csv file; got "${file}".`);
      if (!options.force && (await stat(file).catch(() => undefined)))
        throw new UsageError(
          `${file} exists, and may hold corrections. Choose another --out, or pass --force to replace it.`,
        );

      const cells = stored.columns.map(({ name }) => name).filter((name) => !name.startsWith("dq_"));
      const names = [...cells, "dq_errors", "dq_id", "dq_source", "dq_line", "dq_batch", "dq_raw"];
      const selected = sql`select * from (${(await destination.read(stored)) as Sql}) as dq_quarantined
        where ${isSelected(options, destination.executor.dialect)}`;
      const rows = sql`select * replace (cast(dq_line as varchar) as dq_line), ${ERRORS} as dq_errors
        from (${await destination.executor.toEmbedded(selected, stored.columns)})`;
      const columns = names.map((name) => ({ name, isMarked: logs({ column: name }, duckdbDialect) }));
      const count = await replaceFile(file, (output) =>
        /\.csv$/i.test(file)
          ? writeCsv(output, rows, names, workspace)
          : writeWorkbook(output, rows, columns, workspace),
      );
      return { table: stored.name, file, rows: count };
    }),
  );
}

async function writeCsv(
  output: Writable,
  rows: Sql,
  names: string[],
  { duckdb, scratch }: Workspace,
): Promise<number> {
  const path = scratch.path("export.csv");
  const columns = names.map((name): TypedColumn => ({ name, type: "text" }));
  const select = sql`select ${names.map((name) => id(name))} from (${rows})`;
  const count = await writeTableFile(duckdb, path, { format: "csv", role: "rejects", columns }, { select });
  // Without a byte order mark, Excel reads the file in the system's legacy encoding.
  output.write("\ufeff");
  await pipeline(createReadStream(path, { highWaterMark: 1 << 20 }), output);
  return count;
}

/** Writes aside and renames, so that a failure leaves no half of a file. */
async function replaceFile<T>(file: string, write: (output: Writable) => Promise<T>): Promise<T> {
  const aside = `${file}.${process.pid}.tmp`;
  let output: Writable | undefined;
  try {
    await mkdir(dirname(file), { recursive: true });
    output = createWriteStream(aside);
    await once(output, "ready");
    const result = await write(output);
    await rename(aside, file);
    return result;
  } catch (error) {
    if (error instanceof CrivoError || !(error instanceof Error && "syscall" in error)) throw error;
    throw new UsageError(
      `Cannot write ${file}: ${messageOf(error)}. Check the path, its permissions and the free space.`,
    );
  } finally {
    output?.destroy();
    await rm(aside, { force: true }).catch(() => {});
  }
}
