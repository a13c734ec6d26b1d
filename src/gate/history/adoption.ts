import type { Contract } from "../../contract/model.js";
import { isWhole, loadsOf } from "../../database/catalog.js";
import { storedColumn } from "../../database/column-changes.js";
import type { Destination } from "../../destination/destination.js";
import { RefusedError, UsageError } from "../../errors.js";
import { quarantineOf } from "../../quarantine/tables.js";
import { type ColumnType, displayName, type TypedColumn } from "../../sql/column-type.js";
import type { LoadRun } from "../run.js";
import { BATCH_COLUMN, writeModeOf } from "../write-modes.js";

/** The batch of the rows that a table had when crivo took it over. */
const ADOPTED = "adopted";

/** The databases' types that take a contract's value unchanged or raise an error. One that would round it is not here. */
const TYPES: [RegExp, ColumnType][] = [
  [/^(text|varchar|character varying)(\(\d+\))?$/, "text"],
  [/^(bigint|integer|smallint)$/, "integer"],
  [/^double( precision)?$/, "float"],
  [/^boolean$/, "boolean"],
  [/^date$/, "date"],
  [/^time(\(6\))?( without time zone)?$/, "time"],
  [/^timestamp(\(6\))?( without time zone)?$/, "timestamp"],
  [/^timestamp(\(6\))? with time zone$/, "timestamptz"],
];

/** Takes over the table that stands under the contract's name, with its rows as one batch. */
export async function adoptTable(contract: Contract, destination: Destination): Promise<void> {
  const mode = writeModeOf(contract);
  if (!mode.keepsRows)
    throw new UsageError(
      '--adopt keeps the rows of a table, so it needs "mode: append" or "mode: merge". To replace them, pass --force.',
    );
  if (destination.table(contract)) return;
  const found = await destination.database.inspect(contract);
  if (!found) {
    const fresh = {
      columns: [],
      part: mode.partOf(ADOPTED),
      kept: undefined,
      previous: undefined,
      cleared: [],
    };
    if (
      !(await destination.database.isOccupied({ ...fresh, table: contract, role: "data", replaces: "table" }))
    )
      return;
    throw refusal(
      contract,
      "it is not a table or a single Parquet file",
      "Load its rows into a table of another name",
    );
  }
  const all = found.columns.map(({ name, type }) => ({ name, type: type as ColumnType }));
  const isContracts = (own: TypedColumn): boolean =>
    contract.columns.some((column) => storedColumn(all, column) === own);
  // A database keeps its user's further columns. A file is written anew, and would lose them.
  const extra = all.find((own) => (found.format ? !isContracts(own) : own.name === BATCH_COLUMN.name));
  if (extra)
    throw refusal(
      contract,
      `it has a column "${extra.name}" that the contract lacks`,
      "Drop or rename that column",
    );
  const columns = all.filter(isContracts).map(({ name, type }) => {
    const known = contractType(type.toLowerCase());
    if (known) return { name, type: known };
    throw refusal(
      contract,
      `its column "${name}" is ${type}, which could round or change a value`,
      "Give that column the contract's type",
    );
  });
  destination.assume({
    schema: contract.schema,
    name: contract.name,
    role: "data",
    columns,
    format: found.format,
    revision: ADOPTED,
    parts: [{ ...found.part, key: mode.partOf(ADOPTED) }],
  });
}

/** Under a mode that keeps rows, those of a table that was loaded under `replace` become its first batch. */
export function assumeBatches({ contract, destination }: LoadRun): void {
  const mode = writeModeOf(contract);
  const table = destination.table(contract);
  if (!mode.keepsRows || !table || table.merge) return;
  const key = mode.partOf(loadsOf(table)[0]?.batch ?? ADOPTED);
  for (const each of [table, destination.table(quarantineOf(contract))]) {
    const [part] = each?.parts ?? [];
    if (each && part && isWhole(part.key)) destination.assume({ ...each, parts: [{ ...part, key }] });
  }
}

function contractType(type: string): ColumnType | undefined {
  const [, precision, scale] = /^(?:numeric|decimal)\((\d+), ?(\d+)\)$/.exec(type) ?? [];
  if (precision) return `decimal(${Number(precision)},${Number(scale)})`;
  return TYPES.find(([pattern]) => pattern.test(type))?.[1];
}

function refusal(table: Contract, cause: string, advice: string): RefusedError {
  return new RefusedError(`${displayName(table)} cannot be adopted: ${cause}. ${advice}.`);
}
