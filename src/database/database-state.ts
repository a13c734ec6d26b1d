import { select } from "../runtime/engine.js";
import type { TableName } from "../sql/column-type.js";
import { allOf, id, join, sql } from "../sql/sql.js";
import { type Catalog, type HistoryEntry, STATE_SCHEMA, type StoredTable } from "./catalog.js";
import { DatabaseCatalog, STATE } from "./database-catalog.js";
import { changesManifest, manifestOf } from "./manifest.js";
import { only } from "./relation.js";
import type { HistoryFilter, State } from "./state.js";

export const HISTORY: TableName = { schema: STATE_SCHEMA, name: "history" };

/** The catalog, manifest and history of a database, kept in its own tables and changed in the data's transaction. */
export class DatabaseState extends DatabaseCatalog implements State {
  async history({ table, status, limit }: HistoryFilter): Promise<HistoryEntry[]> {
    if (!(await this.hasHistory())) return [];
    const conditions = Object.entries({ table_name: table, status }).flatMap(([column, value]) =>
      value ? sql`${id(column)} = ${value}` : [],
    );
    const rows = await select<Record<"run" | "table_name" | "status" | "finished_at" | "detail", string>>(
      this.database.engine,
      sql`select * from ${this.database.nameOf(HISTORY)} where ${allOf(conditions)} order by run desc, table_name desc ${limit === undefined ? sql`` : sql`limit ${limit}`}`,
    );
    return rows.map((row) => ({
      run: row.run,
      table: row.table_name,
      status: row.status,
      finishedAt: new Date(`${row.finished_at.replace(" ", "T")}:00`).toISOString(),
      detail: JSON.parse(row.detail),
    }));
  }

  async save(catalog: Catalog, entries: readonly HistoryEntry[]): Promise<void> {
    const [state, history] = [this.database.nameOf(STATE), this.database.nameOf(HISTORY)];
    const existing = await this.database.relations({
      schemas: [STATE_SCHEMA],
      names: [STATE.name, HISTORY.name],
    });
    if (existing.length < 2) {
      await this.database.ensureSchema(STATE_SCHEMA);
      await this.database.engine.query(sql`create table if not exists ${state} (name varchar, value varchar);
        create table if not exists ${history}
          (run varchar, table_name varchar, status varchar, finished_at timestamp with time zone, detail varchar)`);
    }
    const documents: [name: string, value: object][] = [["catalog", await this.toStore(catalog, true)]];
    if (changesManifest(catalog, entries)) documents.push(["manifest", manifestOf(catalog)]);
    const deletion = sql`delete from ${state} where name in (${documents.map(([name]) => name)})`;
    const statements = [
      // Where changes are replicated, a table that was just created allows no delete yet.
      ...(existing.some(({ name }) => name === STATE.name) ? [deletion] : []),
      sql`insert into ${state} values ${documents.map(([name, value]) => sql`(${name}, ${JSON.stringify(value)})`)}`,
      ...entries.map(
        ({ run, table, status, finishedAt, detail }) =>
          sql`insert into ${history} values (${run}, ${table}, ${status}, ${finishedAt}, ${JSON.stringify(detail)})`,
      ),
    ];
    await this.database.engine.query(join(statements, ";\n"));
  }

  async forget(entries: readonly HistoryEntry[]): Promise<void> {
    const keys = entries.map(({ run, status, table }) => `${run} ${status} ${table}`);
    const history: StoredTable = { ...HISTORY, role: "state", columns: [], revision: "", parts: [] };
    await this.database.editRows(
      history,
      { where: sql`run || ' ' || status || ' ' || table_name in (${keys})` },
      [],
    );
  }

  protected async hasHistory(): Promise<boolean> {
    return (await this.database.relations(only(HISTORY))).length > 0;
  }
}
