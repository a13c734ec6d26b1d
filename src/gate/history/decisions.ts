import type { Contract } from "../../contract/model.js";
import { type InputIdentity, loadsOf } from "../../database/catalog.js";
import type { Executor } from "../../database/executor.js";
import type { Destination } from "../../destination/destination.js";
import { HISTORY_COLUMNS, idPrefixOf, QUARANTINE_HISTORY, quarantineOf } from "../../quarantine/tables.js";
import { countWhere } from "../../runtime/engine.js";
import { id, type Sql, sql } from "../../sql/sql.js";
import { CELL_OBJECTS, pendingRenames, withRenamedKeys } from "./renames.js";

/** The releases and discards of rows of a batch's inputs, from the quarantine's history. */
export interface Decisions {
  /**
   * Has `dq_file`, `dq_line`, `dq_id`, `run`, `reason`, `cells` and `corrected`. `dq_unrecorded` marks
   * a row of the present table that was released before format 2, when corrections were not recorded.
   */
  relation: Sql;
  count: number;
  /** The contract's columns that the file has and all those rows had, by position. */
  shared: number[];
}

export async function readDecisions(
  contract: Contract,
  { sources }: { sources: readonly InputIdentity[] },
  destination: Destination,
  { engine, dialect, keep }: Executor,
): Promise<Decisions | undefined> {
  const stored = destination.table(QUARANTINE_HISTORY);
  if (!stored?.parts.some(({ key, rows }) => key.table_name === contract.name && rows > 0)) return undefined;
  const isStored = (name: string): boolean => stored.columns.some((column) => column.name === name);
  const history = await destination.read(QUARANTINE_HISTORY, stored.columns);
  if (!history) return undefined;
  const renames = pendingRenames(contract, destination.table(quarantineOf(contract)));
  const columns = HISTORY_COLUMNS.map(({ name }) => {
    const value = isStored(name) ? id(name) : sql`cast(null as varchar)`;
    return sql`${CELL_OBJECTS.includes(name) ? withRenamedKeys(value, renames) : value} as ${id(name)}`;
  });

  // Format 1 has no `content`. There a row's id says which load it came from.
  const loads = loadsOf(destination.table(contract));
  const none = sql`cast(null as varchar)`;
  const origins = [{ run: null, inputs: sources }, ...loads].flatMap(({ run, inputs }) => {
    const prefix = idPrefixOf(inputs);
    return inputs
      .filter((input) => sources.some(({ fingerprint }) => fingerprint === input.fingerprint))
      .map(
        ({ name, fingerprint }) =>
          sql`(${prefix}, ${inputs.length > 1 ? name : ""}, ${fingerprint}, ${run ?? none})`,
      );
  });
  const relation = await keep(sql`select dq_file, dq_line, dq_id, run, reason, cells, corrected,
      coalesce(reason = 'released' and corrected is null and run > loaded, false) as dq_unrecorded
    from (select ${columns} from (${history}) as dq_stored) as dq_history
    left join (select prefix, source, min(fingerprint) as fingerprint, max(loaded) as loaded
        from (values ${origins}) as dq_inputs (prefix, source, fingerprint, loaded) group by 1, 2) as dq_origins
      on content is null and split_part(dq_id, '-', 1) = prefix and source in ('', dq_source)
    join (values ${sources.map(({ fingerprint }, file) => sql`(${fingerprint}, ${file})`)}) as dq_files (given, dq_file)
      on given = coalesce(content, fingerprint)
    where table_name = ${contract.name} and reason <> 'replaced'`);

  const lacks = contract.columns.map(
    ({ name }) => sql`not ${dialect.contains(sql`cells`, `${JSON.stringify(name)}:`)}`,
  );
  const [count = 0, ...missing] = await countWhere(
    engine,
    [sql`true`, ...lacks],
    sql`select * from ${relation}`,
  );
  if (count === 0) return undefined;
  const shared = missing.flatMap((rows, position) =>
    rows === 0 && !contract.columns[position]?.derive ? position : [],
  );
  return { relation, count, shared };
}
