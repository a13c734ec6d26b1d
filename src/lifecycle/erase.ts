import { type HistoryEntry, loadsOf, type StoredTable } from "../database/catalog.js";
import type { Destination } from "../destination/destination.js";
import { UsageError } from "../errors.js";
import { sum } from "../numbers.js";
import { FINDINGS, keyLogOf, QUARANTINE_HISTORY, quarantineOf, rejectedOf } from "../quarantine/tables.js";
import { selectValue } from "../runtime/engine.js";
import { hidingValues } from "../runtime/sensitive-errors.js";
import { sqlType } from "../sql/column-type.js";
import { firstOf, sql } from "../sql/sql.js";
import { quotedList } from "../text.js";
import {
  type LifecycleOptions,
  loadedTable,
  noSuchTable,
  onDestination,
  type RunDetail,
  wholeHistory,
} from "./common.js";
import { modelTablesOn, recipeTablesOn } from "./dependents.js";
import { eraseFromArtifacts, type ProjectOptions, targetFolders } from "./erase-artifacts.js";
import { RecordEraser } from "./erase-records.js";
import { RowEraser } from "./erase-rows.js";
import { Spellings } from "./spellings.js";

export interface EraseOptions extends LifecycleOptions, ProjectOptions {
  /** One column and its value, such as `{ email: "ana@example.com" }`. */
  match: Record<string, string | number | bigint | boolean>;
}

/** The rows that were erased, by where they were. */
interface ErasedRows {
  table: number;
  quarantine: number;
  /** Saved by a tripped run. */
  rejected: number;
  /** Replaced, released and discarded rows, with their corrections. */
  quarantineHistory: number;
  findings: number;
  /** What a merge remembers of deleted keys. */
  keyLog: number;
  /** Kept for `undo`. */
  undo: number;
}

export interface EraseResult {
  /** `unchanged` means that the value was not found, and `checked` is a dry run. */
  status: "erased" | "unchanged" | "checked";
  table: string;
  column: string;
  /** `history` counts the runs whose record lost its sample values. */
  erased: ErasedRows & { history: number };
  /** The tables of recipes and models that were built on this one, and may hold the value until they are built again. */
  dependents: string[];
  notices: string[];
}

/** Removes the rows that have a value, and every copy of it that crivo keeps for the table, in one commit. */
export function erase(table: string, options: EraseOptions): Promise<EraseResult> {
  return onDestination(options, async (destination): Promise<EraseResult> => {
    if (destination.database.traits.keepsSnapshots) {
      throw new UsageError(
        "crivo cannot promise an erasure here: Iceberg's snapshots keep deleted rows, and the cluster decides when they expire. " +
          "Delete the rows from the table, its quarantine and the tables of _crivo, then run optimize, expire_snapshots and remove_orphan_files on each.",
      );
    }
    const name = loadedTable(destination, table)?.name ?? table;
    const stored = tablesOf(destination, name);
    if (stored.length === 0) throw noSuchTable(destination, table);
    const spellings = spellingsOf(options.match, stored, name);
    await checkType(destination, spellings);
    const targets = new Set(await targetFolders(options));
    const models = await Promise.all([...targets].map((target) => modelTablesOn(name, target)));
    const dependents = [...recipeTablesOn(stored, destination.tables), ...new Set(models.flat())];

    const eraser = new RowEraser(destination, name, spellings);
    const notices: string[] = [];
    const rows = await eraseRows(destination, name, eraser, spellings, notices);
    const records = new RecordEraser(spellings, destination.run);
    const entries = await wholeHistory(destination, name);
    const loads = stored.flatMap(loadsOf);
    for (const load of loads) records.load(load);
    for (const batch of new Set(loads.map((load) => load.batch)))
      if (spellings.isDistinctive && spellings.test("inName", batch))
        notices.push(
          "A batch has the value in its name, which stays. Take it out with undo --batch, and prune the history.",
        );
    const isFound =
      sum(Object.values(rows)) + records.renamed.size > 0 || entries.some((entry) => records.isIn(entry));
    const rewritten = (isFound ? entries : []).flatMap((entry) => {
      const next = records.entry(entry);
      return JSON.stringify(next) === JSON.stringify(entry) ? [] : next;
    });
    const erased = { ...rows, history: rewritten.length };
    const result = { table: name, column: spellings.column.name, erased, dependents, notices };
    // Even if the table no longer has the value, so that a second run can clear another project.
    if (!options.dryRun) for (const target of targets) await eraseFromArtifacts(target, spellings);
    if (options.dryRun || !isFound) return { status: options.dryRun ? "checked" : "unchanged", ...result };

    destination.markErased(name, suspectContents(stored, entries, eraser.batches));
    await eraseProvenance(destination, name, records);
    if (rewritten.length > 0) await destination.database.state.forget(rewritten);
    options.signal?.throwIfAborted();
    const detail = { column: result.column, removed: rows.table, erased, dependents };
    await destination.commit([{ table: name, status: "erased", detail }, ...rewritten]);
    return { status: "erased", ...result };
  }).catch(hidingValues(() => true));
}

/** The tables that hold only this one's rows, itself first. It may have been dropped, or never been published. */
function tablesOf(destination: Destination, name: string): StoredTable[] {
  return [
    loadedTable(destination, name) ?? [],
    destination.table(quarantineOf({ name })) ?? [],
    destination.table(rejectedOf({ name })) ?? [],
    destination.table(keyLogOf({ name })) ?? [],
    destination.tables.filter(({ undo }) => undo?.table === name),
  ].flat();
}

function spellingsOf(
  match: EraseOptions["match"] | undefined,
  stored: readonly StoredTable[],
  table: string,
): Spellings {
  const [entry, ...others] = typeof match === "object" ? Object.entries(match ?? {}) : [];
  if (!entry || others.length > 0)
    throw new UsageError("Give one --match COLUMN=VALUE. To erase several values, run erase for each.");
  const [name, value] = entry;
  const columns = stored
    .filter(({ role }) => role !== "state")
    .flatMap((each) => each.columns)
    .filter((column) => !column.name.startsWith("dq_"));
  const column = columns.find((each) => each.name === name);
  const names = [...new Set(columns.map((each) => each.name))];
  if (!column) throw new UsageError(`${table} has no column "${name}". It has ${quotedList(names, 20)}.`);
  if (!/[\p{L}\p{N}]/u.test(String(value ?? "")))
    throw new UsageError(`Give the value to erase, as in --match ${name}=VALUE.`);
  return new Spellings(column, String(value).trim());
}

async function checkType({ executor }: Destination, { column, value }: Spellings): Promise<void> {
  if (await selectValue(executor.engine, sql`select try_cast(${value} as ${sqlType(column.type)}) is null`))
    throw new UsageError(
      `"${column.name}" is of type ${column.type}, which has no such value. Write it as "crivo sql" prints it.`,
    );
}

async function eraseRows(
  destination: Destination,
  name: string,
  eraser: RowEraser,
  { column }: Spellings,
  notices: string[],
): Promise<ErasedRows> {
  const isSearchable = ({ columns }: StoredTable): boolean =>
    columns.some((each) => each.name === column.name && each.type === column.type);
  const retained = destination.tables.filter(({ undo }) => undo?.table === name);
  const lost = retained.filter(
    (each) => destination.faultOf(each) || (each.role === "undo" && !isSearchable(each)),
  );
  const dropped = retained.filter(({ undo }) => lost.some((each) => each.undo?.run === undo?.run));
  if (dropped.length > 0)
    notices.push("Rows kept for undo cannot be searched by this column, so they go with the erasure.");
  let undo = 0;
  for (const each of retained) {
    if (dropped.includes(each)) {
      await destination.dropTable(each);
      undo += sum(each.parts.map(({ rows }) => rows));
    } else if (each.role === "undo") undo += await eraser.published(each);
    else undo += await (each.role === "rejects" ? eraser.quarantined(each) : eraser.findings(each));
  }

  const table = loadedTable(destination, name);
  const [quarantine, rejected, archive, findings, keyLog] = [
    quarantineOf({ name }),
    rejectedOf({ name }),
    QUARANTINE_HISTORY,
    FINDINGS,
    keyLogOf({ name }),
  ].map((each) => destination.table(each));
  if (table && !isSearchable(table))
    notices.push(
      `${name} no longer has the column "${column.name}", so its rows stay. If that was renamed, erase by the new name too.`,
    );
  else if (table)
    notices.push(...(await eraser.mentions(table)), ...(await eraser.otherFindings(table, findings)));
  return {
    table: table && isSearchable(table) ? await eraser.published(table) : 0,
    quarantine: quarantine ? await eraser.quarantined(quarantine) : 0,
    rejected: rejected ? await eraser.quarantined(rejected) : 0,
    quarantineHistory: archive ? await eraser.archived(archive) : 0,
    findings: findings ? await eraser.findings(findings) : 0,
    keyLog: keyLog && isSearchable(keyLog) ? await eraser.published(keyLog) : 0,
    undo,
  };
}

/** Every content that the table has read, but for that of the batches which it holds and which lacked the value. */
function suspectContents(
  stored: readonly StoredTable[],
  entries: readonly HistoryEntry<RunDetail>[],
  batches: ReadonlySet<string>,
): string[] {
  const loads = stored.flatMap(loadsOf);
  const clean = loads
    .filter(({ batch }) => !batches.has("") && !batches.has(batch))
    .flatMap(({ inputs }) => inputs);
  const isClean = new Set(clean.map(({ fingerprint }) => fingerprint));
  return [
    ...loads
      .flatMap(({ inputs, superseded = [] }) => [...inputs, ...superseded])
      .map(({ fingerprint }) => fingerprint),
    ...entries.flatMap(({ detail }) => detail.contents ?? []),
  ].filter((fingerprint) => !isClean.has(fingerprint));
}

/** Rewrites the catalog's entries, and gives stored rows the new names of their inputs. */
async function eraseProvenance(destination: Destination, name: string, records: RecordEraser): Promise<void> {
  for (const table of tablesOf(destination, name).filter((each) => loadsOf(each).length > 0)) {
    const parts = table.parts.map((part) => ({
      ...part,
      provenance: part.provenance && records.load(part.provenance),
    }));
    const merge = table.merge && {
      ...table.merge,
      loads: table.merge.loads.map((load) => records.load(load)),
    };
    destination.update(table, { parts, merge });
  }
  const shared = [QUARANTINE_HISTORY, FINDINGS].flatMap((each) => destination.table(each) ?? []);
  for (const table of [...tablesOf(destination, name), ...shared]) {
    if (!table.columns.some((column) => column.name === "dq_source")) continue;
    const isOwn = shared.includes(table) ? sql`table_name = ${name}` : true;
    const query = sql`select distinct dq_source from (${(await destination.read(table)) ?? null}) where ${isOwn}`;
    const sources = (await destination.executor.engine.query(query)).rows.flat() as string[];
    const named = sources.filter((source) => records.name(source) !== source);
    if (named.length === 0) continue;
    const renamed = firstOf(
      named.map((source) => [sql`dq_source = ${source}`, sql`${records.name(source)}`]),
    );
    await destination.editRows(table, {
      where: sql`${isOwn} and dq_source in (${named})`,
      set: { dq_source: renamed },
    });
  }
}
