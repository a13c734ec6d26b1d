import { stat } from "node:fs/promises";
import { inDestination } from "../destination/open.js";
import { UsageError } from "../errors.js";
import { replaceFile } from "../export/replace-file.js";
import { writeCsv } from "../export/text-files.js";
import { writeWorkbook } from "../export/workbook.js";
import { duckdbDialect } from "../sql/duckdb-dialect.js";
import { firstOf, id, type Sql, sql } from "../sql/sql.js";
import { logs } from "./error-log.js";
import { addressOf, findQuarantine, isSelected, type QuarantineOptions } from "./selection.js";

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

/** Excel takes 32,767 UTF-16 units in a cell, and a character may take two. */
export const MAX_CELL_LENGTH = 16_000;

const ERRORS: Sql = sql`array_to_string(list_transform(
  from_json(dq_error_log, '[{"column": "varchar", "message": "varchar"}]'),
  lambda entry: coalesce(entry."column", 'the row') || ' ' || entry.message), '; ')`;

/** Writes quarantined rows to a file in which a person can correct them, for `replay`. */
export async function exportQuarantine(options: ExportOptions): Promise<ExportResult> {
  const address = addressOf(options);
  return inDestination(address, { access: "read" }, options, async (destination, workspace) => {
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
    const columns = names.map((name) => ({
      name,
      type: "text" as const,
      isMarked: logs({ column: name }, duckdbDialect),
    }));
    const sheet = {
      name: "quarantine",
      rows: sql`select * replace (${names.map(shortened)}) from (${rows})`,
      columns,
      advice: "Export a .csv file, or fewer rows with --batch or --rule.",
    };
    const count = await replaceFile(file, (output) =>
      /\.csv$/i.test(file)
        ? writeCsv(output, rows, columns, workspace)
        : writeWorkbook(output, sheet, workspace),
    );
    return { table: stored.name, file, rows: count };
  });
}

function shortened(name: string): Sql {
  const text = id(name);
  const cut = sql`substr(${text}, 1, ${MAX_CELL_LENGTH}) || '…'`;
  return sql`${firstOf([[sql`length(${text}) > ${MAX_CELL_LENGTH}`, cut]], text)} as ${text}`;
}
