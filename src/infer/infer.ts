import { basename } from "node:path";
import { MAX_COLUMNS } from "../contract/coherence.js";
import type { ReadOptions } from "../contract/model.js";
import { embeddedExecutor } from "../database/embedded-executor.js";
import type { Executor } from "../database/executor.js";
import { RefusedError, UsageError } from "../errors.js";
import { TOTAL_LABEL } from "../gate/rules/total-rows.js";
import type { GateOptions } from "../gate/run.js";
import { type Batch, rawName } from "../read/batch.js";
import { sniffFile } from "../read/content.js";
import type { Layout } from "../read/header.js";
import { holdStreamErrors } from "../read/inputs/data.js";
import { type InputFile, type Inputs, resolveInputs } from "../read/inputs/inputs.js";
import { leftOutNotices } from "../read/inputs/left-out.js";
import { readBatch } from "../read/read.js";
import { QueryError, selectValue } from "../runtime/engine.js";
import { withWorkspace } from "../runtime/workspace.js";
import { id, sql } from "../sql/sql.js";
import { fold, plural } from "../text.js";
import { type InferredColumn, inferColumns } from "./columns.js";
import { contractYaml } from "./yaml.js";

export interface InferOptions extends GateOptions {
  /** The table's name. Default: the file's, without its date. */
  name?: string;
  /** A workbook's sheet, by name or number. Default: the first with a table. */
  sheet?: string;
}

export interface InferResult {
  name: string;
  /** The contract, as commented YAML. */
  yaml: string;
  /** The records that it was inferred from. */
  read: number;
}

/** Writes a starting contract that accepts the inputs. The first one gives the layout; all give the values. */
export function infer(inputs: Inputs, options: InferOptions = {}): Promise<InferResult> {
  holdStreamErrors(inputs);
  return withWorkspace(options, async (workspace) => {
    const executor = embeddedExecutor(workspace);
    const files = await resolveInputs(
      inputs,
      { read: {}, extra_columns: "drop", columns: [] },
      workspace,
      executor,
    );
    const file = files[0] as InputFile;
    const { encoding, sheet } = options;
    const found = await sniffFile(file, { encoding, sheet }, workspace);
    if (sheet !== undefined && found.format !== "xlsx")
      throw new UsageError(`${file.name} is not a workbook, so it has no sheet. Leave out --sheet.`);
    if (found.fields.length > MAX_COLUMNS)
      throw new RefusedError(
        `${file.name}: a contract has at most ${MAX_COLUMNS} columns, and this has ${found.fields.length}. Split the file.`,
        { code: "too_large" },
      );
    const names = columnNames(found.fields.map(({ label, name }) => name ?? label));
    const fields = found.fields.map((field, position) => ({ ...field, name: names[position] as string }));
    const layoutUnder = (read: ReadOptions): Layout => ({
      read,
      isInferring: true,
      extra_columns: "refuse",
      // Asking for a number makes the reader report which columns the file's format types itself.
      columns: fields.map(({ name, label, type, follows, path, at }, position) => ({
        name,
        header: [label || name],
        follows: follows ? names[position - 1] : undefined,
        path,
        at,
        type: type === "VARCHAR" ? "text" : "float",
      })),
    });

    let { read } = found;
    let batch = await readBatch(files, layoutUnder(read), [], workspace, executor);
    const total =
      found.format === "csv" || found.format === "xlsx"
        ? await totalLabel(batch, fields.length, executor)
        : undefined;
    if (total) {
      read = { ...read, skip_rows: [total] };
      batch = await readBatch(files, layoutUnder(read), [], workspace, executor);
    }
    const columns = await executor
      .track(`describing ${file.name}`, () => inferColumns(fields, batch, executor))
      .catch(async (error) => {
        if (error instanceof QueryError) await batch.checkFiles?.();
        throw error;
      });
    const name = options.name ?? tableName(file);
    const broken = batch.sources.reduce((sum, { tally }) => sum + tally.broken, 0);
    const comments = [
      `Inferred from ${plural(batch.rowCount, "row")} of ${basename(file.name)}. Add the rules that only you know.`,
      ...(broken > 0
        ? [`Left out: ${plural(broken, "record")} that cannot be read. "crivo check" says why.`]
        : []),
      ...(found.notes ?? []),
      ...leftOutNotices(batch.sources),
    ];
    const key = await likelyKey(name, columns, batch, executor);
    const hasNul = batch.sources.some((source) => source.withNul.size > 0) && found.format !== "parquet";
    if (hasNul) read = { ...read, strip_nul: true };
    const yaml = contractYaml({
      ...found,
      fields,
      name,
      read,
      key,
      columns,
      comments,
      rowCount: batch.rowCount,
    });
    return { name, yaml, read: batch.rowCount + broken };
  });
}

/** A name that needs no quotes in SQL: `Valor (R$)` as `valor_r`, `orderId` as `order_id`. */
function snakeCase(label: string, maxBytes: number): string {
  const words =
    fold(label.normalize("NFKC").replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2")).match(/[\p{L}\p{N}]+/gu) ?? [];
  let name = words.join("_").slice(0, maxBytes);
  while (Buffer.byteLength(name) > maxBytes) name = [...name].slice(0, -1).join("");
  return name.replace(/_$/, "");
}

function columnNames(labels: readonly string[]): string[] {
  const taken = new Set<string>();
  return labels.map((label, position) => {
    const stem = snakeCase(label, 54).replace(/^dq_/, "src_dq_") || `column_${position + 1}`;
    let name = stem;
    for (let count = 2; taken.has(name); count++) name = `${stem}_${count}`;
    taken.add(name);
    return name;
  });
}

function tableName({ name, typedFields }: InputFile): string {
  // Only a table has typed fields, and its name ends in `#TABLE` or `#SCHEMA.TABLE`.
  const file = typedFields ? name.replace(/^.*[#.]/s, "") : name;
  const stem = snakeCase(basename(file).replace(/(\.[a-z]\w*)+$/i, ""), 50).replace(/(_?\d{4,})(_\d+)*$/, "");
  return stem === "" || stem === "quarantine" ? "data" : stem;
}

/** The label of a last row that sums up the others, as a report's total or a statement's balance does. */
async function totalLabel(
  { rows, rowCount }: Batch,
  width: number,
  { engine }: Executor,
): Promise<string | undefined> {
  const cells = Array.from({ length: width }, (_, position) => id(rawName(position)));
  const first = await selectValue<string | null>(
    engine,
    sql`select coalesce(${cells}) from (${rows}) where dq_n = ${rowCount - 1}`,
  );
  return TOTAL_LABEL.exec(first ?? "")?.[1];
}

/** The first column that is named as an identifier and has no repeats. In a few rows, `customer_id` has none by chance. */
async function likelyKey(
  table: string,
  columns: InferredColumn[],
  batch: Batch,
  { engine }: Executor,
): Promise<string | undefined> {
  const own = [
    "id",
    "uuid",
    "key",
    ...[table, table.replace(/s$/, "")].flatMap((noun) => [`${noun}_id`, `id_${noun}`]),
  ];
  const named = columns.findIndex(({ name }) => own.includes(name));
  const position = Math.max(named, 0);
  const { name = "", type, nulls } = columns[position] ?? {};
  const isLikely =
    named >= 0 ||
    (batch.rowCount >= 50 &&
      /(^|_)(id|uuid|key|code|cod|codigo|number|numero|no|sku|cpf|cnpj)(_|$)/.test(name));
  if (!isLikely || nulls !== 0 || batch.rowCount === 0 || (type !== "integer" && type !== "text"))
    return undefined;
  const cell = id(rawName(position));
  const distinct = await selectValue(engine, sql`select count(distinct trim(${cell})) from (${batch.rows})`);
  return distinct === batch.rowCount ? name : undefined;
}
