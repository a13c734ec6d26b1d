import type { Column } from "../contract/model.js";
import type { PartKey } from "../database/catalog.js";
import type { Change } from "../database/write.js";
import { correctionName, rawOf } from "../gate/convert/typed-rows.js";
import { type Flagged, storable } from "../gate/flags.js";
import { stageKeyLog } from "../gate/history/key-log.js";
import { renameInRecords } from "../gate/history/renames.js";
import { retainReplayedMerge } from "../gate/history/retention.js";
import { type Merge, stageMerge } from "../gate/merge.js";
import { stageFindings } from "../gate/rejects.js";
import type { LoadRun } from "../gate/run.js";
import { followInQuarantine, tableColumns } from "../gate/table-changes.js";
import { mergesRows } from "../gate/write-modes.js";
import { takeFromQuarantine } from "../quarantine/archive.js";
import { selectValue } from "../runtime/engine.js";
import { isNumeric, isTemporal } from "../sql/column-type.js";
import type { Dialect } from "../sql/dialect.js";
import { firstOf, id, type Sql, sql } from "../sql/sql.js";
import type { Candidates } from "./candidates.js";
import type { QuarantineSnapshot } from "./snapshot.js";

/** The change that adds rows to a part of the contract's table. */
export function addition(run: LoadRun, part: PartKey): Change {
  const replaces = mergesRows(run.contract) ? "keys" : "nothing";
  return { table: run.contract, role: "data", columns: tableColumns(run), part, replaces };
}

/** Stages the good rows, each in its own batch, and the quarantine without them. */
export async function release(
  run: LoadRun,
  snapshot: QuarantineSnapshot,
  { rows, edits }: Pick<Candidates, "rows" | "edits">,
  { good, flagged, merge }: { good: Sql; flagged: Flagged; merge: Merge | undefined },
): Promise<void> {
  const { contract, destination, executor } = run;
  await renameInRecords(run);
  // A number or date is recorded as its value, which no later reading of the file's formats can change.
  const corrected = contract.columns.flatMap((column, position): [string, Sql][] => {
    const isEdited = edits.find((edit) => edit.column === column)?.isEdited;
    const earlier = snapshot.corrected?.has(position) ? id(correctionName(position)) : undefined;
    if (!isEdited) return earlier ? [[column.name, earlier]] : [];
    const hasFormat = isNumeric(column.type) || isTemporal(column.type);
    const value = hasFormat ? [plainText(column, sql`dq_good.${id(column.name)}`, executor.dialect)] : [];
    const text = sql`coalesce(${[...value, storable(rawOf(contract, column))]}, '')`;
    return [[column.name, firstOf([[isEdited, text]], earlier)]];
  });
  const [record, withCells] =
    corrected.length > 0
      ? [executor.dialect.jsonObject(corrected), sql`join (${rows}) as dq_row on dq_row.dq_n = dq_good.dq_n`]
      : [sql`'{}'`, sql``];
  const leaving =
    await executor.keep(sql`select dq_good.*, dq_batch, ${record} as dq_corrected from ${good} as dq_good
    join (select dq_n, dq_batch from ${snapshot.relation}) as dq_quarantined on dq_quarantined.dq_n = dq_good.dq_n ${withCells}`);
  const touched = (await executor.engine.query(sql`select distinct dq_batch from ${leaving}`)).rows.flat();
  if (merge) {
    await retainReplayedMerge(run, await stageMerge(run, merge), touched);
    await stageKeyLog(run, merge);
  }
  for (const { name, part, owns } of snapshot.batches.filter(({ name }) => touched.includes(name))) {
    const own = sql`from ${leaving} where dq_batch = ${name}`;
    const released = merge
      ? await selectValue<number>(executor.engine, sql`select count(*) ${own}`)
      : await destination.stage(addition(run, part.key), { select: sql`select * ${own} order by dq_n` });
    const { provenance } = part;
    if (provenance)
      destination.setProvenance(contract, part.key, {
        ...provenance,
        quarantined: provenance.quarantined - released,
      });
    const relation = sql`(select * from ${flagged.relation} where ${owns}) as dq_flagged`;
    await stageFindings(
      run,
      { flagged: { ...flagged, relation }, batchName: name, inputs: snapshot.inputs },
      "nothing",
    );
  }
  await takeFromQuarantine(
    destination,
    contract,
    { quarantined: snapshot.relation, leaving, reason: "released" },
    executor,
  );
  await followInQuarantine(run);
}

/** `1.234` gets a further zero, so that it is never taken for thousands if its row is quarantined again. */
function plainText({ type }: Column, value: Sql, dialect: Dialect): Sql {
  const text = sql`cast(${value} as varchar)`;
  if (!isNumeric(type)) return text;
  return firstOf([[dialect.matches(text, String.raw`-?\d+\.\d{3}`), sql`${text} || '0'`]], text);
}
