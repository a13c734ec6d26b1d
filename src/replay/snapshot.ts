import type { ValueFormat } from "../contract/cells.js";
import type { Column, Contract } from "../contract/model.js";
import { conventionOf } from "../contract/readings.js";
import { ISO } from "../contract/times.js";
import { type InputIdentity, loadsOf, type Part, type StoredTable } from "../database/catalog.js";
import { storedColumn } from "../database/column-changes.js";
import type { Executor } from "../database/executor.js";
import type { Destination } from "../destination/destination.js";
import type { ProvedFormats } from "../gate/convert/formats.js";
import type { InputFormats, RowSource } from "../gate/convert/typed-rows.js";
import type { Baseline } from "../gate/history/loads.js";
import type { Statistic } from "../gate/result.js";
import { rawName } from "../read/batch.js";
import { isNumeric } from "../sql/column-type.js";
import { id, type Sql, sql } from "../sql/sql.js";
import { withEarlierCorrections } from "./earlier-corrections.js";

/** A published batch that has rows in the quarantine. */
export interface SnapshotBatch {
  name: string;
  part: Part;
  statistics: Statistic[];
  /** The condition that picks its rows by `dq_file`. */
  owns: Sql;
}

/** A copy of the quarantine, with `dq_n` and `dq_file` as in a batch. */
export interface QuarantineSnapshot {
  /** Has the quarantine's own columns, `dq_n` and `dq_file`. */
  relation: Sql;
  /** A query with the origin columns, `dq_id`, `dq_error_log`, `dq_raw`, and each cell as `dq_raw_<position>`. */
  rows: Sql;
  /** The columns, by position, for which `rows` also has a `correctionName`. */
  corrected?: ReadonlySet<number>;
  batches: SnapshotBatch[];
  /** By `dq_file`: the inputs of those batches, and the formats of each. */
  inputs: RowSource[];
  formats: InputFormats;
  /** Those of `formats` that are declared or proved, and so can settle an ambiguous edit. */
  provedFormats: InputFormats;
}

export async function takeSnapshot(
  contract: Contract,
  stored: { table: StoredTable; quarantine: StoredTable },
  destination: Destination,
  executor: Executor,
): Promise<QuarantineSnapshot> {
  const filled = new Set(
    stored.quarantine.parts.flatMap(({ key, rows }) => (rows > 0 ? [key.dq_batch] : [])),
  );
  const snapshot: Omit<QuarantineSnapshot, "relation" | "rows"> = {
    batches: [],
    inputs: [],
    formats: [],
    provedFormats: [],
  };
  const sources: InputIdentity[] = [];
  const files = [sql`(cast(null as varchar), cast(null as varchar), -1)`];
  // A merged table's parts are not batches, but its rows still name theirs.
  const parts: Part[] = stored.table.merge
    ? loadsOf(stored.table).map((provenance) => ({
        key: { dq_batch: provenance.batch },
        rows: 0,
        provenance,
      }))
    : stored.table.parts;
  for (const part of parts) {
    if (!part.provenance || !filled.has(part.key.dq_batch)) continue;
    const { batch, inputs, baseline } = part.provenance;
    const { spellings: formats, proved = {}, currencies, converted = [], statistics } = baseline as Baseline;
    const first = snapshot.inputs.length;
    const seen = new Set<string>();
    for (const [index, { name }] of inputs.entries()) {
      if (!seen.has(name)) files.push(sql`(${batch}, ${name}, ${snapshot.inputs.length})`);
      seen.add(name);
      const positions = contract.columns.flatMap((column, position) =>
        Object.hasOwn(converted[index] ?? {}, column.name) ? position : [],
      );
      snapshot.inputs.push({ name, currencies, converted: new Set(positions) });
      snapshot.formats.push(currentFormats(contract, formats[index] ?? {}));
      snapshot.provedFormats.push(currentFormats(contract, provedOnly(formats[index] ?? {}, proved)));
    }
    sources.push(...inputs);
    const owns = sql`dq_file between ${first} and ${snapshot.inputs.length - 1}`;
    snapshot.batches.push({ name: batch, part, statistics, owns });
  }
  const quarantined = (await destination.read(stored.quarantine)) as Sql;
  const relation = await executor.keep(sql`select dq_old.*, dq_file,
      row_number() over (order by dq_file, dq_line, dq_id) - 1 as dq_n
    from (${quarantined}) as dq_old left join (values ${files}) as dq_files (batch, source, dq_file)
      on dq_old.dq_batch = dq_files.batch and dq_old.dq_source = dq_files.source`);
  const cells = contract.columns.map((column, position) => {
    const own = storedColumn(stored.quarantine.columns, column);
    return sql`${own ? id(own.name) : sql`cast(null as varchar)`} as ${id(rawName(position))}`;
  });
  const rows = sql`select dq_n, dq_file, dq_line, dq_id, dq_error_log, dq_raw, ${cells} from ${relation} where dq_file is not null`;
  return {
    ...snapshot,
    relation,
    ...(await withEarlierCorrections(contract, rows, sources, destination, executor)),
  };
}

function provedOnly(found: InputFormats[number], proved: ProvedFormats): InputFormats[number] {
  return Object.fromEntries(
    Object.entries(found).filter(([name, format]) =>
      [undefined, proved[name]].includes(conventionOf(String(format))),
    ),
  );
}

/** What the run found, unless the contract now declares a format. */
function currentFormats({ columns, read }: Contract, found: InputFormats[number]): InputFormats[number] {
  const current = (column: Column, then: ValueFormat | undefined): ValueFormat | undefined => {
    if (isNumeric(column.type)) return then === "plain" ? then : (read.decimal ?? then);
    const declared = column.date_format ?? read.date_format;
    return declared && then?.includes(ISO) ? [...new Set([...declared, ISO])] : (declared ?? then);
  };
  const formats: InputFormats[number] = Object.create(null);
  for (const column of columns) {
    const format = current(column, Object.hasOwn(found, column.name) ? found[column.name] : undefined);
    if (format) formats[column.name] = format;
  }
  return formats;
}
