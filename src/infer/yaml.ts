import type { Scalar } from "../contract/literals.js";
import { agreedConvention, conventionOf } from "../contract/readings.js";
import type { SniffedFile } from "../read/content.js";
import { isTemporal } from "../sql/column-type.js";
import { fold } from "../text.js";
import type { InferredColumn } from "./columns.js";

export interface InferredContract extends SniffedFile {
  name: string;
  key: string | undefined;
  columns: InferredColumn[];
  comments: string[];
  rowCount: number;
}

type Value = Scalar | readonly Scalar[] | undefined;

/** The contract as a person would lay it out: a line for each column. */
export function contractYaml(contract: InferredContract): string {
  const { name, key, columns, comments } = contract;
  const marks = columns.map(({ format }) => conventionOf(String(format)));
  const read = entries({ ...contract.read, decimal: agreedConvention("float", marks) });
  const lines = [
    ...comments.map(comment),
    `name: ${scalar(name)}`,
    "mode: append # each file adds its rows; under replace, each is the whole table",
    ...(key
      ? [`key: [${scalar(key)}] # has no repeats here; a row whose key the table has is quarantined`]
      : []),
    ...(read.length > 0 ? ["read:", ...read.map((entry) => `  ${entry}`)] : []),
    "",
    "columns:",
    ...columns.map((column, position) => `  ${columnLine(column, position, contract)}`),
  ];
  return `${lines.join("\n")}\n`;
}

function columnLine(column: InferredColumn, position: number, contract: InferredContract): string {
  const { hasOptionalKeys, rowCount, fields, columns } = contract;
  const { path, at, follows } = fields[position] ?? {};
  const { name, label, type, format, nullValues, nulls, allowed } = column;
  const isEmpty = nulls === rowCount;
  // A key that few objects have may be in none of the next file's.
  const optional = hasOptionalKeys && nulls > 0.9 * rowCount;
  const settings = entries({
    type,
    header: label === "" || fold(label) === name ? undefined : label.trim(),
    follows: follows ? columns[position - 1]?.name : undefined,
    path,
    at,
    date_format: isTemporal(type) && !column.isUnproved ? format : undefined,
    null_values: nullValues,
    currency: type === "text" ? undefined : column.currency,
    optional: optional || undefined,
    nullable: (!optional && (nulls > 0 || isEmpty)) || undefined,
    in: allowed,
  });
  const note = isEmpty ? "empty here, so its type is unknown" : column.note;
  return `${scalar(name)}: { ${settings.join(", ")} }${note ? ` ${comment(note)}` : ""}`;
}

function entries(settings: Record<string, Value>): string[] {
  return Object.entries(settings).flatMap(([key, value]) => {
    if (value === undefined) return [];
    if (typeof value !== "object") return `${key}: ${scalar(value)}`;
    return `${key}: ${value.length === 1 ? scalar(value[0] as Scalar) : `[${value.map(scalar).join(", ")}]`}`;
  });
}

/** JSON's strings are YAML's too. */
function scalar(value: Scalar): string {
  const isPlain =
    typeof value !== "string" ||
    (/^\p{L}[\p{L}\p{N}_-]*$/u.test(value) && !/^(true|false|null|y|n|yes|no|on|off)$/i.test(value));
  return isPlain ? String(value) : withoutControls(JSON.stringify(value));
}

function comment(text: string): string {
  return `# ${withoutControls(text)}`;
}

function withoutControls(text: string): string {
  return text.replace(
    /[\p{Cc}\u2028-\u202e\u2066-\u2069\ufeff]/gu,
    (mark) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}
