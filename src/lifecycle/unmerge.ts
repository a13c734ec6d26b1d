import { loadsOf, type Provenance, rowsOf, type StoredTable } from "../database/catalog.js";
import type { Column } from "../database/relation.js";
import type { Destination } from "../destination/destination.js";
import { UsageError } from "../errors.js";
import { ADDED_VALUES, addedColumnsOf } from "../gate/history/added-columns.js";
import { countChanges } from "../gate/merge.js";
import { keyLogOf } from "../quarantine/tables.js";
import { columnNames, displayName } from "../sql/column-type.js";
import { haveSameKey } from "../sql/merge.js";
import { id, type Sql, sql } from "../sql/sql.js";
import { lostColumn, type Reversal, rowsAs } from "./restore.js";

/** Plans the merge that takes one back. Without `inverse`, the load was the table's first. */
export async function planUnmerge(
  destination: Destination,
  table: StoredTable,
  load: Provenance,
  inverse: StoredTable | undefined,
): Promise<Reversal> {
  const { engine, dialect, keep } = destination.executor;
  const { columns } = table;
  const key = inverse?.indexing?.key ?? table.merge?.key ?? [];
  const lost = inverse && lostColumn(inverse, table);
  if (lost) throw renamedColumn(table, lost, "Load them again as a new file");
  // A batch that was sent again had an earlier load, which the inverse remembers.
  const loads = [...loadsOf(table).filter((each) => each !== load), ...loadsOf(inverse)];
  const forgetLoad = async (): Promise<void> => {
    await destination.editRows(keyLogOf(table), { where: sql`dq_run = ${load.run}` });
    destination.update(table, { merge: { key, loads: loads.toSorted((a, b) => (a.run < b.run ? -1 : 1)) } });
  };
  if (!inverse) {
    const stage = async (): Promise<void> => {
      await destination.editRows(table, { where: sql`true` });
      destination.dropParts(table, () => true);
      await forgetLoad();
    };
    return { removed: rowsOf(table), restored: 0, stage };
  }

  const wanted = await keep(
    await rowsAs(destination, inverse, [...columns, { name: "dq_action", type: "text" }, ADDED_VALUES]),
  );
  const added = await keptColumns(destination, table, wanted);
  const values = [
    ...columnNames(columns).map((name) => sql`dq_new.${name}`),
    ...added.map(({ name }) => sql`${dialect.jsonText(sql`dq_added`, name)} as ${id(name)}`),
  ];
  const keyColumns = columns.filter(({ name }) => key.includes(name));
  const among = { columns: keyColumns, rows: sql`select * from ${wanted}` };
  const present = (await destination.readAs(table, keyColumns, among)) as Sql;
  // An erasure or a replay may have removed or added a row since, so each action is set against the table.
  const rows = await keep(sql`select * from (
      select row_number() over () as dq_n, ${values},
        case when dq_old.${id(key[0])} is null then case when dq_action <> 'delete' then 'insert' end
          when dq_action = 'delete' then 'delete' else 'update' end as dq_action
      from ${wanted} as dq_new left join (${present}) as dq_old on ${haveSameKey(key)}
    ) as dq_compared where dq_action is not null`);
  const changes = { ...(await countChanges(rows, engine)), added };
  const { inserted, updated, deleted } = changes;
  const stage = async (): Promise<void> => {
    await destination.merge({ table, role: "data", columns, key, replaces: "keys" }, changes);
    await forgetLoad();
  };
  return { removed: updated + deleted, restored: updated + inserted, stage };
}

/** The user's own columns for which the deleted rows have values. One that was added since takes its default. */
async function keptColumns(destination: Destination, table: StoredTable, inverse: Sql): Promise<Column[]> {
  const added = await addedColumnsOf(destination, table);
  if (added.length === 0) return [];
  const { rows } = await destination.executor.engine.query(
    sql`select distinct unnest(json_keys(dq_added)) from ${inverse} where dq_action = 'insert'`,
  );
  const names = rows.flat() as string[];
  const kept = added.filter(({ name }) => names.includes(name));
  const lost = names.find((name) => !kept.some((column) => column.name === name));
  // With no new column to have taken its place, it was dropped.
  if (lost === undefined || kept.length === added.length) return kept;
  throw renamedColumn(table, lost, "Change it back, or add it again if you dropped it");
}

function renamedColumn(table: StoredTable, name: string, advice: string): UsageError {
  return new UsageError(
    `The earlier rows cannot go back into ${displayName(table)}: the column "${name}" has another name now. ${advice}.`,
  );
}
