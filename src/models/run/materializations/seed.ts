import { RefusedError } from "../../../errors.js";
import { QueryError } from "../../../runtime/engine.js";
import { id, raw, sql } from "../../../sql/sql.js";
import { type Settings, settingsOf } from "../../node.js";
import type { Outcome } from "../../result.js";
import type { Context, Materialization } from "./materialization.js";
import { createIndexes, materialize, replace } from "./materialize.js";
import { parseSeed } from "./seed-file.js";
import { misreading, respell, typeOfColumn } from "./seed-types.js";

const BATCH_ROWS = 20_000;

export const seed: Materialization = { resourceType: "seed", run: loadSeed };

/** Replaces the seed's table with the file's rows. */
function loadSeed(context: Context): Promise<Outcome> {
  const { config } = context.node;
  const { adapter } = context.session;
  const { file, text } = context.readFile();
  const refuse = (cause: string): RefusedError =>
    new RefusedError(`${file}: ${cause}\nChange the value or column_types.`);

  const { header, rows } = parseSeed(text, String(config.delimiter), file);
  const columns = header.map((name, index) => {
    const cells = rows.map((row) => row[index] ?? null);
    const type = declaredType(settingsOf(config.column_types), name) ?? typeOfColumn(cells, adapter);
    const values = respell(cells, type, adapter);
    const fault = misreading(values, type);
    if (fault) throw refuse(`in "${name}", ${fault}.`);
    for (const [at, row] of rows.entries()) row[index] = values[at] ?? null;
    return sql`${config.quote_columns === false ? raw(name) : id(name)} ${raw(type)}`;
  });
  return materialize(context, "table", async (database, target) => {
    const rowsAffected = await replace(database, target, async (head, table) => {
      await database.engine.query(sql`${head} (${columns})`);
      for (let start = 0; start < rows.length; start += BATCH_ROWS) {
        await database.insertText(table, rows.slice(start, start + BATCH_ROWS)).catch((error) => {
          // The rest of the message may quote the statement, which holds the whole batch.
          throw error instanceof QueryError ? refuse(error.message.replace(/\n\n.*/s, "")) : error;
        });
      }
      return rows.length;
    });
    await createIndexes(context, database, target);
    return { message: `INSERT ${rowsAffected}`, rowsAffected };
  });
}

/** Matches `column_types` in any letter case. Otherwise a code such as `1.10` would silently become a number. */
function declaredType(types: Settings, column: string): string | undefined {
  const names = Object.keys(types);
  const name = names.includes(column)
    ? column
    : names.find((each) => each.toLowerCase() === column.toLowerCase());
  return name === undefined ? undefined : String(types[name]);
}
