import type { Column, Contract } from "../../contract/model.js";
import type { InputIdentity, Part, StoredTable } from "../../database/catalog.js";
import { alteredColumns, storedColumn } from "../../database/column-changes.js";
import type { Executor } from "../../database/executor.js";
import type { Write } from "../../database/write.js";
import type { Destination } from "../../destination/destination.js";
import { RefusedError } from "../../errors.js";
import type { Batch } from "../../read/batch.js";
import { select, selectValue } from "../../runtime/engine.js";
import { columnNames, decimalDigits, displayName } from "../../sql/column-type.js";
import { id, type Sql, sql } from "../../sql/sql.js";
import { plural, quotedList } from "../../text.js";
import type { Objection } from "../result.js";
import { freshnessRule } from "../rules/batch.js";
import { enforcedKey, hasValues, uniquenessRules } from "../rules/duplicates.js";
import type { LoadRun } from "../run.js";
import { BATCH_COLUMN, writeModeOf } from "../write-modes.js";

export function hasColumns(table: StoredTable | undefined, columns: readonly Column[]): boolean {
  return columns.every((column) => storedColumn(table?.columns ?? [], column));
}

/** Refuses to turn an integer column into a decimal that has too few digits for a stored value. */
export async function checkWidening({ destination, executor }: LoadRun, write: Write): Promise<void> {
  for (const { from, to } of alteredColumns(write)) {
    const digits = from.type === "integer" ? decimalDigits(to.type) : undefined;
    const rows = digits && (await destination.read(write.table, [from]));
    if (!digits || !rows) continue;
    const needed = await selectValue<number | null>(
      executor.engine,
      sql`select max(length(ltrim(cast(${id(from.name)} as varchar), '-0'))) from (${rows}) as dq_table`,
    );
    if (needed === null || needed <= digits.precision - digits.scale) continue;
    throw new RefusedError(
      `${displayName(write.table)} has a value of "${from.name}" with ${needed} digits, which ${to.type} cannot hold. ` +
        `Make it decimal(${needed + digits.scale},${digits.scale}) or wider.`,
    );
  }
}

/** The `freshness` rules that the stored rows fail: those of the named batches under `append`, else all. */
export async function staleObjections(
  contract: Contract,
  batches: readonly string[],
  destination: Destination,
  { engine, dialect }: Executor,
): Promise<Objection[]> {
  const stored = destination.table(contract)?.columns ?? [];
  const hasBatches = writeModeOf(contract).replaces === "part";
  const given = sql`select dq_batch from unnest(array[${[...batches]}]) as dq_given (dq_batch)`;
  const objections: Objection[] = [];
  for (const column of contract.columns) {
    const rule = freshnessRule(column, contract, dialect);
    if (!rule || !stored.some(({ name, type }) => name === column.name && type === column.type)) continue;
    const rows = hasBatches
      ? await destination.readAs(contract, [column, BATCH_COLUMN], { columns: [BATCH_COLUMN], rows: given })
      : await destination.read(contract, [column]);
    if (!rows) continue;
    const { holds, ...objection } = rule;
    const isGiven = hasBatches ? sql`dq_batch in (${given})` : true;
    if (!(await selectValue(engine, sql`select ${holds} from (${rows}) as dq_table where ${isGiven}`)))
      objections.push(objection);
  }
  return objections;
}

/** Refuses a `key` or `unique` that the stored rows break. `read` gives the columns with `dq_batch`, if it has rows in them. Merges have kept `heldKey` unique. */
export async function checkStoredUniqueness(
  contract: Contract,
  read: (columns: Column[]) => Promise<Sql | undefined>,
  { engine }: Executor,
  heldKey?: readonly string[],
): Promise<void> {
  const rules = uniquenessRules(contract);
  const key = enforcedKey(contract) && rules.at(-1);
  for (const rule of rules) {
    const { name, columns, onFail } = rule;
    const names = quotedList(columns.map((column) => column.name));
    const isHeld = heldKey?.every((name) => columns.some((column) => column.name === name));
    const rows = onFail === "warn" || isHeld ? undefined : await read(columns);
    if (!rows) continue;
    if (rule === key) {
      const [empty] = await select<{ total: number; batch: string }>(
        engine,
        sql`select count(*) as total, min(dq_batch) as batch from (${rows}) as dq_table where not (${hasValues(columns)})`,
      );
      if (empty?.total)
        throw new RefusedError(
          `${displayName(contract)} already has ${plural(empty.total, "row")} with no value in ${names}, so the rule "${name}" would not hold. ` +
            `One is in the batch "${empty.batch}". Take the rule out until you have replaced those rows with --batch NAME, or give the contract a new name.`,
        );
    }
    const [repeated] = await select<{ total: number; earliest: string; latest: string }>(
      engine,
      sql`select count(*) over () as total, min(dq_batch) as earliest, max(dq_batch) as latest
          from (${rows}) as dq_table where ${hasValues(columns)} group by ${columnNames(columns)} having count(*) > 1
          order by 2, 3 limit 1`,
    );
    if (!repeated) continue;
    const batches = [...new Set([repeated.earliest, repeated.latest])];
    throw new RefusedError(
      `${displayName(contract)} already repeats ${plural(repeated.total, "value")} of ${names}, ` +
        `so the rule "${name}" would not hold. One is in the ${batches.length > 1 ? "batches" : "batch"} ${quotedList(batches)}. ` +
        "Take the rule out until you have replaced the repeats with --batch NAME, or give the contract a new name.",
    );
  }
}

/**
 * Checks that the table still holds the batches that these inputs went into. A batch with no rows left is
 * forgotten, so that it can be loaded again; returns whether there was one. One with some left is refused.
 */
export async function forgetDeletedBatches(
  contract: Contract,
  inputs: readonly InputIdentity[],
  destination: Destination,
): Promise<boolean> {
  const given = new Set(inputs.map(({ fingerprint }) => fingerprint));
  const holdsOne = ({ provenance }: Part): boolean =>
    provenance?.inputs.some(({ fingerprint }) => given.has(fingerprint)) ?? false;
  const altered = await destination.alteredParts(contract, holdsOne);
  const short = altered.filter(({ deleted = 0 }) => deleted > 0);
  const partial = short.find(({ rows }) => rows > 0);
  if (partial) {
    const { key, rows, deleted = 0, provenance } = partial;
    const files = quotedList(provenance?.inputs.map(({ name }) => name) ?? []);
    throw new RefusedError(
      `The batch "${key.dq_batch}" of ${displayName(contract)} has ${rows} of its ${rows + deleted} rows; the rest were deleted. ` +
        `To bring them back, load ${files} with that name as --batch. To leave them out, do not load that again.`,
    );
  }
  destination.forget(contract, (part) => short.includes(part));
  return short.length > 0;
}

/** Counts a merged table when content comes again. Refuses to call it unchanged after rows were deleted by hand. */
export async function recountMerged(
  contract: Contract,
  batch: Batch,
  destination: Destination,
): Promise<void> {
  const altered = await destination.alteredParts(contract);
  const missing = altered.reduce((sum, { deleted = 0 }) => sum + deleted, 0);
  if (missing <= 0 || batch.sources.length > 0) return;
  throw new RefusedError(
    `${displayName(contract)} has lost ${plural(missing, "row")} since this content was merged. ` +
      "To merge it again, load it with a new --batch NAME and --accept. To leave the rows out, do not load it again.",
  );
}
