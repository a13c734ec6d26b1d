import type { Contract } from "../../contract/model.js";
import type { StoredTable } from "../../destination/catalog.js";
import type { Destination } from "../../destination/destination.js";
import { UsageError } from "../../errors.js";
import type { RunOptions } from "../../options.js";
import type { Dialect } from "../../sql/dialect.js";
import { allOf, anyOf, type Sql, sql } from "../../sql/sql.js";
import { quotedList } from "../../text.js";
import { quarantineOf } from "../quarantine.js";
import { resolveContract } from "../run.js";

/** Picks rows of a quarantine. A row must meet all that is given. */
export interface QuarantineOptions extends RunOptions {
  /** A folder, a `.duckdb` file or a `postgres://` URL. */
  on: string;
  /** The table's name, or its contract. May be left out where the destination has one quarantine. */
  table?: string | Contract;
  batch?: string;
  /** A rule that the rows fail, named as in a run's summary: `amount.gt`, or just `gt`. */
  rule?: string;
  ids?: readonly string[];
}

export function addressOf(options: QuarantineOptions): string {
  if (options?.on) return options.on;
  throw new UsageError("Say where the quarantine is with --on DEST, or set CRIVO_DEST.");
}

export async function findQuarantine(
  destination: Destination,
  { table }: QuarantineOptions,
): Promise<StoredTable> {
  const isContract = typeof table === "object" || /\.(ya?ml|json)(#.+)?$/i.test(table ?? "");
  const name = table && isContract ? (await resolveContract(table)).name : (table as string | undefined);
  const all = destination.tables.filter((each) => each.schema === quarantineOf(each).schema);
  const found = all.filter(
    (each) => name === undefined || name === each.name || name.endsWith(`.${each.name}`),
  );
  if (found[0] && found.length === 1) return found[0];
  if (all.length === 0)
    throw new UsageError(
      `${destination.label} has no quarantine. Check the destination, or load a table first.`,
    );
  throw new UsageError(
    `${destination.label} has ${name === undefined ? "several quarantines" : `no quarantine for "${name}"`}. Name one of ${quotedList(
      all.map((each) => each.name),
      20,
    )}.`,
  );
}

export function isSelected({ batch, rule, ids }: QuarantineOptions, dialect: Dialect): Sql {
  const logs = (text: string): Sql => dialect.contains(sql`dq_error_log`, text);
  const fails = (label: string): Sql =>
    anyOf([
      logs(`"check":${JSON.stringify(label)},`),
      ...[...label.matchAll(/\./g)].map(({ index }) =>
        logs(JSON.stringify({ column: label.slice(0, index), check: label.slice(index + 1) }).slice(0, -1)),
      ),
    ]);
  return allOf([
    ...(batch === undefined ? [] : [sql`dq_batch = ${batch}`]),
    ...(rule === undefined ? [] : [fails(rule)]),
    ...(ids === undefined ? [] : [sql`dq_id in (${["", ...ids]})`]),
  ]);
}
