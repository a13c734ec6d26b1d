import { UsageError } from "../../../errors.js";
import { raw, sql } from "../../../sql/sql.js";
import type { Outcome } from "../../result.js";
import { mergeIncrement } from "./increment.js";
import { type Batch, bracketed, type Context } from "./materialization.js";
import { isFullRefresh, materialize } from "./materialize.js";
import { rebuildTable } from "./table.js";

/** Each size, with how many of a date's parts (year, month, day, hour) name a batch. */
const SIZES: Record<string, number> = { year: 1, month: 2, day: 3, hour: 4 };

/** Runs the model once for each hour, day, month or year, on its parents' rows of that time. */
export function runBatches(context: Context): Promise<Outcome> {
  const { config } = context.node;
  for (const key of ["event_time", "begin", "batch_size"])
    if (!config[key]) throw new UsageError(`A microbatch model needs "${key}" in its config.`);
  return materialize(context, "table", async (database, target) => {
    const exists = target.existing === "table" && !isFullRefresh(context);
    const batches = batchesOf(context, exists);
    let rowsAffected = 0;
    for (const batch of batches) {
      const query = bracketed(await context.compile(batch));
      // With a key, rows are merged by it. Without one, the batch replaces all that its time holds.
      if (batch.isIncremental && !config.unique_key) {
        const predicates = [
          batch.holds(String(config.event_time)),
          ...[config.incremental_predicates ?? []].flat(),
        ];
        await database.engine.query(
          sql`delete from ${database.nameOf(target.table)} where (${raw(predicates.join(") and ("))})`,
        );
      }
      const built = batch.isIncremental
        ? await mergeIncrement(context, database, target, query, "merge")
        : await rebuildTable(context, database, target, query);
      rowsAffected += built.rowsAffected ?? 0;
    }
    return { message: `INSERT 0 ${rowsAffected} in ${batches.length} batches`, rowsAffected };
  });
}

/** From `begin`, or for a table that exists from `lookback` batches ago, to the one that holds this moment. In UTC. */
function batchesOf({ node: { config }, flags }: Context, exists: boolean): Batch[] {
  const parts = SIZES[String(config.batch_size)];
  if (!parts) throw new UsageError(`batch_size is hour, day, month or year, not "${config.batch_size}".`);
  /** The start of the batch that is `offset` batches after the one that holds `time`. */
  const startOf = (time: Date, offset = 0): Date => {
    const fields = [time.getUTCFullYear(), time.getUTCMonth(), time.getUTCDate(), time.getUTCHours()];
    const [year = 0, month = 0, day = 1, hour = 0] = fields
      .slice(0, parts)
      .with(-1, Number(fields[parts - 1]) + offset);
    return new Date(Date.UTC(year, month, day, hour));
  };
  const { eventTimeStart, eventTimeEnd } = flags;
  if (!eventTimeStart !== !eventTimeEnd)
    throw new UsageError("Give --event-time-start and --event-time-end together.");
  const end = eventTimeEnd ? timeOf(eventTimeEnd, "--event-time-end") : new Date();
  let start = exists ? startOf(end, -Number(config.lookback ?? 1)) : timeOf(config.begin, "begin");
  if (eventTimeStart) start = timeOf(eventTimeStart, "--event-time-start");
  if (start >= end)
    throw new UsageError(`The batches would start at ${textOf(start)}, which is not before their end.`);

  const batches: Batch[] = [];
  for (let at = startOf(start); at < end; at = startOf(at, 1)) {
    const [from, to] = [at, startOf(at, 1)];
    batches.push({
      id: from
        .toISOString()
        .replaceAll("-", "")
        .slice(0, [4, 6, 8, 11][parts - 1]),
      start: from,
      end: to,
      isIncremental: exists || batches.length > 0,
      holds: (column) => `${column} >= '${textOf(from)}' and ${column} < '${textOf(to)}'`,
    });
  }
  return batches;
}

function timeOf(value: unknown, name: string): Date {
  if (value instanceof Date) return value;
  const [, day, time = "00:00"] =
    /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d[\d:.]*)(?:Z|\+00:00)?)?$/.exec(String(value)) ?? [];
  const parsed = new Date(`${day}T${time}Z`);
  if (day && parsed.toJSON()?.startsWith(day)) return parsed;
  throw new UsageError(
    `${name} is a time in UTC, such as 2026-01-31 or "2026-01-31 10:00:00", not "${value}".`,
  );
}

function textOf(time: Date): string {
  return `${time.toISOString().slice(0, 19).replace("T", " ")}+00:00`;
}
