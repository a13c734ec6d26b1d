import { type Engine, select } from "../../../runtime/engine.js";
import { literalPath } from "../../../sql/duckdb-dialect.js";
import { sql } from "../../../sql/sql.js";
import { SettingsError } from "../../settings-error.js";

/** The engine reads a decimal with more digits as a double. */
const MAX_DIGITS = 38;

/** How Parquet itself stores some values: a field's, or those of one part of a nested field. */
export interface Leaf {
  /** The position of the field. */
  field: number;
  type: string;
  precision: number;
}

/** The file's leaves, in the order of its column chunks. */
export async function parquetLeaves(path: string, engine: Engine): Promise<Leaf[]> {
  const [, ...nodes] = await select<{ type: string | null; children: number; digits: number }>(
    engine,
    sql`select type, coalesce(num_children, 0)::integer as children, coalesce("precision", 0)::integer as digits
      from parquet_schema(${literalPath(path)})`,
  );
  // The schema is a tree, listed depth first.
  let field = -1;
  let unlisted = 0;
  return nodes.flatMap(({ type, children, digits }) => {
    if (unlisted === 0) field++;
    else unlisted--;
    unlisted += children;
    return type === null || children > 0 ? [] : { field, type, precision: digits };
  });
}

/** `cause` ends with what the file's writer can do about it. */
export function unreadableColumn(where: string, label: string, cause: string): SettingsError {
  return new SettingsError(`${where}: the column "${label}" ${cause}`, "Or leave it out of the contract.", {
    code: "unsupported",
    columns: [label],
  });
}

/** Refuses a file that stores a wanted field in a way that the engine would round, or cannot read. */
export async function refuseInexact(
  { path, name }: { path: string; name: string },
  leaves: readonly Leaf[],
  wanted: ReadonlyMap<number, string>,
  engine: Engine,
): Promise<void> {
  const refusal = ({ field }: Leaf, cause: string, cure: string): SettingsError =>
    unreadableColumn(name, wanted.get(field) ?? "", `${cause}. Export it ${cure}`);
  const wide = leaves.find(({ field, precision }) => wanted.has(field) && precision > MAX_DIGITS);
  if (wide) {
    const cause = `is a decimal of ${wide.precision} digits, and only ${MAX_DIGITS} can be read exactly`;
    throw refusal(wide, cause, "as text or as a narrower decimal");
  }
  if (!leaves.some(({ type }) => type === "FIXED_LEN_BYTE_ARRAY")) return;
  const chunks = await select<{ leaf: number }>(
    engine,
    sql`select distinct column_id::integer as leaf from parquet_metadata(${literalPath(path)})
      where type = 'FIXED_LEN_BYTE_ARRAY' and contains(encodings, 'BYTE_STREAM_SPLIT') order by 1`,
  );
  const split = chunks.flatMap(({ leaf }) => leaves[leaf] ?? []).find(({ field }) => wanted.has(field));
  if (split)
    throw refusal(
      split,
      "has the BYTE_STREAM_SPLIT encoding, which crivo reads only for floats and integers",
      "with another encoding",
    );
}
