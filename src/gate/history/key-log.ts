import { lastLoadOf, rowsOf } from "../../database/catalog.js";
import { keyLogOf, quarantineOf } from "../../quarantine/tables.js";
import { selectValue } from "../../runtime/engine.js";
import { columnNames, noRows, type TypedColumn } from "../../sql/column-type.js";
import { haveSameKey } from "../../sql/merge.js";
import { allOf, id, type Sql, sql, unionAll } from "../../sql/sql.js";
import { rawOf } from "../convert/typed-rows.js";
import { type Flagged, storable } from "../flags.js";
import type { Merge } from "../merge.js";
import { rankingColumns } from "../rules/deletions.js";
import type { LoadRun } from "../run.js";
import { tableColumns } from "../table-changes.js";
import { BATCH_COLUMN } from "../write-modes.js";
import { keyColumns } from "./logged-versions.js";

// A version of a key may win and leave no trace in the table: it deletes the row, or equals it.
// The key log keeps such versions, so that an older one that comes later still loses.

/** The load that an entry is undone with. */
const RUN_COLUMN: TypedColumn = { name: "dq_run", type: "text" };

/** Comes once the merge has its provenance, and before the quarantine changes. `flagged` has the run's own failing rows. */
export async function stageKeyLog(run: LoadRun, merge: Merge | undefined, flagged?: Flagged): Promise<void> {
  const { contract, destination, executor } = run;
  const table = keyLogOf(contract);
  const columns = [...tableColumns(run), RUN_COLUMN];
  const versions = merge && (await versionsToLog(run, merge, flagged));
  const ranking = [...rankingColumns(contract), BATCH_COLUMN].map(({ name }) => name);
  const values = columns.map(({ name, type }) => {
    if (ranking.includes(name)) return id(name);
    const value = name === RUN_COLUMN.name ? lastLoadOf(destination.table(contract))?.run : undefined;
    return sql`cast(${value ?? null} as ${executor.dialect.type(type)}) as ${id(name)}`;
  });
  const rows = versions && (await executor.keep(sql`select ${values} from (${versions}) as dq_versions`));
  const hasRows = rows && (await selectValue(executor.engine, sql`select 1 from ${rows} limit 1`));
  const log = merge?.keyLog;
  const isOutdated = ({ name, type }: TypedColumn): boolean =>
    !log?.columns.some((own) => own.name === name && own.type === type);
  const stale = !log && destination.table(table);
  if (hasRows || (log && columns.some(isOutdated))) {
    await destination.stage(
      { table, role: "state", columns, replaces: log ? "nothing" : "table" },
      { select: rows ? sql`select * from ${rows}` : noRows(columns) },
    );
  } else if (stale) await destination.dropTable(stale);
}

async function versionsToLog(run: LoadRun, merge: Merge, flagged?: Flagged): Promise<Sql | undefined> {
  const { contract } = run;
  const { winners, logged, counts, changes } = merge;
  if (contract.keep === "first" || counts.deleted + counts.unchanged === 0) return undefined;
  if (typeof contract.keep === "object") {
    if (!contract.delete_when) return undefined;
    const isSame = columnNames(rankingColumns(contract)).map(
      (name) => sql`dq_old.${name} is not distinct from dq_new.${name}`,
    );
    const isLogged = allOf([haveSameKey(contract.key?.value ?? []), ...isSame]);
    return sql`select * from (${winners}) as dq_new
      where dq_deletes and ${logged ? sql`not exists (select 1 from (${logged}) as dq_old where ${isLogged})` : true}`;
  }
  // Without an order, only a replay brings an older version. Unchanged rows are many, so only those at risk are logged.
  const names = columnNames(tableColumns(run));
  const deletions = sql`select ${names} from ${changes.rows} as dq_changes where dq_action = 'delete'`;
  if (counts.unchanged === 0) return deletions;
  const confirmations = sql`select ${names} from (${winners}) as dq_new
    where ${await mayBeQuarantined(run, flagged)} and dq_n not in (select dq_n from ${changes.rows} as dq_changes)`;
  return unionAll([deletions, confirmations]);
}

/** Holds for each `dq_new` whose key is in the quarantine, and for a few more: the quarantine has keys as the files spelt them. */
async function mayBeQuarantined(
  { contract, destination, executor }: LoadRun,
  flagged?: Flagged,
): Promise<Sql> {
  const key = keyColumns(contract);
  const texts = key.map((column): TypedColumn => ({ ...column, type: "text" }));
  const quarantine = quarantineOf(contract);
  const stored = rowsOf(destination.table(quarantine)) > 0 && (await destination.readAs(quarantine, texts));
  const failing =
    flagged &&
    sql`select ${key.map((column) => storable(rawOf(contract, column)))} from ${flagged.relation} where dq_rejected`;
  const outline = (cell: Sql): Sql =>
    executor.dialect.replaceAll(sql`lower(cast(${cell} as varchar))`, "[^a-z1-9]", "");
  const isAlike = key
    .filter(
      ({ type, map, parse, derive, strip }) =>
        /^(text|integer)$/.test(type) && !(map ?? parse ?? derive ?? strip),
    )
    .map(({ name }) => sql`${outline(id("dq_old", name))} = ${outline(id("dq_new", name))}`);
  const keys = unionAll([stored || noRows(texts), ...(failing ? [failing] : [])]);
  return sql`exists (select 1 from (${keys}) as dq_old where ${allOf(isAlike)})`;
}
