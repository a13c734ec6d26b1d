import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { RefusedError } from "../../errors.js";
import { id, raw, sql } from "../../sql/sql.js";
import type { Adapter, SeedType } from "../adapters/adapter.js";
import { settingsOf } from "../node.js";
import type { Outcome } from "../result.js";
import type { Job } from "./job.js";
import { createIndexes, materialize } from "./materialize.js";
import { type Cell, inferType, parseSeed, withoutZeroFraction } from "./seed-file.js";

const BATCH_ROWS = 20_000;
const INTEGER_TYPE = /^u?(tiny|small|big|huge)?int(eger|\d)?$/i;

/** Replaces the seed's table with the file's rows. */
export function loadSeed(job: Job): Promise<Outcome> {
  const { node, session, invocation } = job;
  const { adapter } = session;
  const file = invocation.project.environment.fileOf(node);
  const content = readFileSync(resolve(invocation.project.dir, file));
  const { header, rows } = parseSeed(content, String(node.config.delimiter), file);
  const declared = settingsOf(node.config.column_types);
  const columns = header.map((name, index) => {
    const type = settleColumn(
      rows,
      index,
      Object.hasOwn(declared, name) ? String(declared[name]) : undefined,
      adapter,
    );
    // DuckDB would round it.
    const fraction = INTEGER_TYPE.test(type) && rows.find((row) => row[index]?.includes("."));
    if (fraction)
      throw new RefusedError(
        `${file}: "${fraction[index]}" in "${name}" is no ${type}. Change the value or column_types.`,
      );
    return sql`${node.config.quote_columns === false ? raw(name) : id(name)} ${raw(type)}`;
  });
  return materialize(job, "table", async (engine, replacement) => {
    const rowsAffected = await adapter.replaceTable(engine, replacement, async (head, table) => {
      await engine.query(sql`${head} (${columns})`);
      for (let start = 0; start < rows.length; start += BATCH_ROWS) {
        await adapter.insertRows(engine, table, rows.slice(start, start + BATCH_ROWS));
      }
      return rows.length;
    });
    await createIndexes(job, engine);
    return { message: `INSERT ${rowsAffected}`, rowsAffected };
  });
}

/** Returns a column's SQL type, and spells its cells as that type takes them. */
function settleColumn(rows: Cell[][], index: number, declared: string | undefined, adapter: Adapter): string {
  const isBlank = (cell: string): boolean => /^\s*(null)?\s*$/i.test(cell);
  const values = declared
    ? []
    : rows.flatMap((row) => row[index]?.trim() ?? []).filter((cell) => !isBlank(cell));
  const inferred = inferType(values);
  const type = declared ?? adapter.seedTypes[inferred as SeedType] ?? inferred;
  const [isText, isInteger] = [/^(text|string|varchar|char)/i.test(type), INTEGER_TYPE.test(type)];
  for (const row of rows) {
    const cell = row[index];
    if (cell == null) continue;
    if (isText) row[index] = adapter.nullWordIsNull && cell.toLowerCase() === "null" ? null : cell;
    else row[index] = isBlank(cell) ? null : isInteger ? withoutZeroFraction(cell.trim()) : cell.trim();
  }
  return type;
}
