import {
  asInteger,
  boundMethod,
  define,
  fail,
  HostObject,
  type Method,
  Module,
  methodsOf,
  repr,
  table,
  toText,
  type Value,
} from "../../jinja/index.js";
import { id } from "../../sql/sql.js";

export interface ColumnFields {
  name: string;
  dtype: string;
  charSize?: number | null;
  precision?: number | null;
  scale?: number | null;
}

const FAMILIES = {
  string: /^(?:text|character varying|character|varchar)$/i,
  integer: /^(?:u?(?:tiny|small|big|huge)int|u?integer|int[1248]?|(?:small|big)?serial[248]?)$/i,
  float: /^(?:real|float[48]?|double(?: precision)?)$/i,
  numeric: /^(?:numeric|decimal)(?:\(.*\))?$/i,
};
const UNSIZED_STRING = 256;

/** A column of a table, as `adapter.get_columns_in_relation` gives it. */
export class Column extends HostObject {
  readonly typeName = "Column";
  readonly name: string;
  readonly dtype: string;
  readonly charSize: number | null;
  readonly precision: number | null;
  readonly scale: number | null;

  constructor(fields: ColumnFields) {
    super();
    this.name = fields.name;
    this.dtype = fields.dtype;
    this.charSize = fields.charSize ?? null;
    this.precision = fields.precision ?? null;
    this.scale = fields.scale ?? null;
  }

  get quoted(): string {
    return id(this.name).text;
  }

  /** The type with its size, as a `cast` or a `create table` needs it. */
  get dataType(): string {
    if (this.is("string") && this.charSize !== null) return stringType(this.charSize);
    const lacksSize = this.is("numeric") && !this.dtype.includes("(");
    return lacksSize ? numericType(this.dtype, this.precision, this.scale) : this.dtype;
  }

  is(family: keyof typeof FAMILIES): boolean {
    return FAMILIES[family].test(this.dtype);
  }

  override attribute(name: string): Value | undefined {
    const field = FIELDS.get(name);
    return field ? this[field] : (boundMethod(METHODS, this, name) ?? columnClass.attribute(name));
  }

  override fingerprint(): string {
    return this.repr();
  }

  override repr(): string {
    return `Column(column=${repr(this.name)}, dtype=${repr(this.dataType)})`;
  }
}

const FIELDS = table({
  name: "name",
  column: "name",
  quoted: "quoted",
  dtype: "dtype",
  data_type: "dataType",
  expanded_data_type: "dataType",
  char_size: "charSize",
  numeric_precision: "precision",
  numeric_scale: "scale",
} as const);

function stringType(size: Value): string {
  return `character varying(${toText(size)})`;
}

function numericType(dtype: Value, precision: Value, scale: Value): string {
  return (
    toText(dtype) + (precision === null || scale === null ? "" : `(${toText(precision)},${toText(scale)})`)
  );
}

function stringSize(column: Column): number {
  return column.is("string")
    ? (column.charSize ?? UNSIZED_STRING)
    : fail(`The column ${column.quoted} holds no strings.`);
}

const method = methodsOf<Column>();

const METHODS: ReadonlyMap<string, Method<Column>> = table({
  is_string: method([], (column) => column.is("string")),
  is_integer: method([], (column) => column.is("integer")),
  is_float: method([], (column) => column.is("float")),
  is_numeric: method([], (column) => column.is("numeric")),
  is_number: method([], (column) => column.is("integer") || column.is("float") || column.is("numeric")),
  string_size: method([], stringSize),
  literal: method(["value"], (column, value) => `${toText(value)}::${column.dataType}`),
  can_expand_to: method(["other_column"], (column, other) => {
    const bothStrings = other instanceof Column && column.is("string") && other.is("string");
    return bothStrings && stringSize(other) > stringSize(column);
  }),
});

function translateType(dtype: Value): string {
  return toText(dtype).toUpperCase() === "STRING" ? "TEXT" : toText(dtype);
}

function fromDescription(name: string, description: string): Column {
  const [, dtype = description, first, second] =
    /^(.+?)\s*\(\s*(\d+)\s*(?:,\s*(\d+)\s*)?\)$/.exec(description) ?? [];
  if (second) return new Column({ name, dtype, precision: Number(first), scale: Number(second) });
  return new Column({ name, dtype, charSize: first ? Number(first) : null });
}

function sizeOf(value: Value | undefined): number | null {
  return value === undefined || value === null ? null : asInteger(value, "A size");
}

/** `api.Column`. */
export const columnClass: Module = new Module(
  "Column",
  {
    string_type: define("string_type", ["size"], stringType),
    numeric_type: define("numeric_type", ["dtype", "precision", "scale"], numericType),
    translate_type: define("translate_type", ["dtype"], translateType),
    create: define(
      "create",
      ["name", "label_or_dtype"],
      (name, dtype) => new Column({ name: toText(name), dtype: translateType(dtype) }),
    ),
    from_description: define("from_description", ["name", "raw_data_type"], (name, description) =>
      fromDescription(toText(name), toText(description)),
    ),
  },
  define(
    "Column",
    ["column", "dtype", "char_size?", "numeric_precision?", "numeric_scale?"],
    (name, dtype, size, precision, scale) =>
      new Column({
        name: toText(name),
        dtype: toText(dtype),
        charSize: sizeOf(size),
        precision: sizeOf(precision),
        scale: sizeOf(scale),
      }),
  ),
);
