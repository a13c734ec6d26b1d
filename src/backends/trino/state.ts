import { type Catalog, type HistoryEntry, STATE_SCHEMA } from "../../database/catalog.js";
import { type Host, STATE } from "../../database/database-catalog.js";
import { DatabaseState, HISTORY } from "../../database/database-state.js";
import { manifestOf } from "../../database/manifest.js";
import type { TypedColumn } from "../../sql/column-type.js";
import { id, type Sql, sql } from "../../sql/sql.js";
import type { TrinoCluster } from "./cluster.js";
import { MAX_CHARACTERS } from "./insert.js";
import { replacing, type Step } from "./steps.js";

const PIECE = new RegExp(`.{1,${MAX_CHARACTERS / 4}}`, "gsu");

const HISTORY_COLUMNS: TypedColumn[] = ["run", "table_name", "status", "finished_at", "detail"].map(
  (name) => ({
    name,
    type: name === "finished_at" ? "timestamptz" : "text",
  }),
);

/** With no transaction to share, the state and the history are the last steps of the commit. */
export class TrinoState extends DatabaseState {
  constructor(
    database: Host,
    private readonly cluster: TrinoCluster,
    private readonly addStep: (step: Step) => void,
  ) {
    super(database);
  }

  override async save(catalog: Catalog, entries: readonly HistoryEntry[]): Promise<void> {
    this.addStep(await this.stageState(catalog));
    if (entries.length > 0) this.addStep(await this.stageHistory(entries));
  }

  private async stageState(catalog: Catalog): Promise<Step> {
    const stored = await this.toStore(catalog, false);
    const documents = sql`select 'catalog' as name, ${await this.longText(JSON.stringify(stored))} as value
      union all select 'manifest', ${await this.longText(JSON.stringify(manifestOf(catalog)))}`;
    return replacing(STATE_SCHEMA, STATE.name, (await this.cluster.stage(documents)).name);
  }

  private async stageHistory(entries: readonly HistoryEntry[]): Promise<Step> {
    const rows = entries.map(
      ({ run, table, status, finishedAt, detail }) =>
        sql`(${run}, ${table}, ${status}, from_iso8601_timestamp(${finishedAt}), ${JSON.stringify(detail)})`,
    );
    const names = HISTORY_COLUMNS.map(({ name }) => id(name));
    const { name: staged } = await this.cluster.stage(
      sql`select * from (values ${rows}) as dq_entries (${names})`,
    );
    return {
      ...replacing(STATE_SCHEMA, HISTORY.name, staged),
      columns: HISTORY_COLUMNS,
      part: { run: entries[0]?.run ?? "" },
      replaces: (await this.hasHistory()) ? "nothing" : "table",
    };
  }

  /** An expression for text that may be too long for one statement. */
  private async longText(text: string): Promise<Sql> {
    const pieces = text.match(PIECE) ?? [];
    if (pieces.length < 2) return sql`${text}`;
    const kept: Sql[] = [];
    for (const piece of pieces)
      kept.push(sql`(select piece from ${await this.cluster.keep(sql`select ${piece} as piece`)})`);
    return sql`concat(${kept})`;
  }
}
