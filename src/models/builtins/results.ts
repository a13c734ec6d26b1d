import {
  boundMethod,
  type Callable,
  Dict,
  define,
  Float,
  fromJs,
  HostObject,
  integer,
  iterate,
  Module,
  methodsOf,
  Tuple,
  table,
  toJson,
  toText,
  type Value,
  ValueSet,
} from "../../jinja/index.js";
import type { Value as Cell, Result, ValueKind } from "../../runtime/engine.js";
import { DateTime } from "./datetime.js";
import { Decimal } from "./decimal.js";
import { tablePrinter } from "./print-table.js";

/** A row, a column, or all the rows or columns: a tuple whose items may also have names. */
class NamedItems extends Tuple {
  constructor(
    override readonly typeName: string,
    items: readonly Value[],
    readonly names: readonly string[] = [],
    private readonly label?: string,
  ) {
    super(items);
  }

  override item(key: Value): Value | undefined {
    return typeof key === "string" ? this.items[this.names.indexOf(key)] : super.item(key);
  }

  override attribute(name: string): Value | undefined {
    if (name === "data_type" && this.label !== undefined) return COLUMN_TYPE;
    return (name === "name" ? this.label : undefined) ?? boundMethod(METHODS, this, name);
  }

  entries(): [Value, Value][] {
    return this.names.map((name, index) => [name, this.items[index] ?? null]);
  }

  override repr(): string {
    return `<agate.${this.typeName}: ${super.repr()}>`;
  }
}

/** Macros use a column's type to turn its values into those that JSON and YAML have. */
const COLUMN_TYPE = new Module("DataType", {
  jsonify: define("jsonify", ["value"], (value) => {
    if (value instanceof Decimal) return new Float(Number(toText(value)));
    return value instanceof DateTime ? toText(value).replace(" ", "T") : value;
  }),
});

const method = methodsOf<NamedItems>();

const METHODS = table({
  keys: method([], ({ names }) => new Tuple(names)),
  values: method([], ({ items }) => new Tuple(items)),
  items: method([], (named) => new Tuple(named.entries().map((entry) => new Tuple(entry)))),
  dict: method([], (named) => new Dict(named.entries())),
  get: method(["key", "default?"], (named, key, fallback = null) => {
    const found = named.item(key);
    return found === undefined ? fallback : found;
  }),
  values_distinct: method([], ({ items }) => new Tuple(new ValueSet(items).iterate())),
  values_without_nulls: method([], ({ items }) => new Tuple(items.filter((item) => item !== null))),
});

type Print = (text: string) => void;

/** What a query returned, with the parts of an agate table that macros read. */
export class ResultTable extends HostObject {
  readonly typeName = "Table";
  private readonly rows: NamedItems;
  private columns: NamedItems | undefined;

  private constructor(
    private readonly names: string[],
    private readonly cells: Value[][],
    private readonly print?: Print,
  ) {
    super();
    this.rows = new NamedItems(
      "MappedSequence",
      cells.map((row) => new NamedItems("Row", row, names)),
    );
  }

  static from({ columns, rows }: Pick<Result, "columns" | "rows">, print?: Print): ResultTable {
    const cells = rows.map((row) => columns.map(({ kind }, index) => valueOfCell(row[index] ?? null, kind)));
    return new ResultTable(
      columns.map(({ name }) => name),
      cells,
      print,
    );
  }

  override attribute(name: string): Value | undefined {
    if (name === "rows") return this.rows;
    if (name === "column_names") return new Tuple(this.names);
    if (name === "rename") return define(name, ["column_names"], (names) => this.renamed(names));
    if (name === "print_table") return tablePrinter(this.names, this.cells, this.print);
    if (name !== "columns") return undefined;
    const column = (label: string, index: number): NamedItems =>
      new NamedItems(
        "Column",
        this.cells.map((row) => row[index] ?? null),
        [],
        label,
      );
    this.columns ??= new NamedItems("MappedSequence", this.names.map(column), this.names);
    return this.columns;
  }

  override item(key: Value): Value | undefined {
    return this.rows.item(key);
  }

  override iterate(): readonly Value[] {
    return this.rows.items;
  }

  override get size(): number {
    return this.rows.size;
  }

  /** Takes new names by their old ones, or in order. */
  private renamed(given: Value): ResultTable {
    const nameFor = (name: string, index: number): Value | undefined =>
      given instanceof Dict ? given.get(name) : iterate(given)[index];
    return new ResultTable(
      this.names.map((name, index) => toText(nameFor(name, index) ?? name)),
      this.cells,
      this.print,
    );
  }
}

function valueOfCell(cell: Cell, kind: ValueKind): Value {
  if (cell === null) return null;
  if (typeof cell === "object") return toJson(fromJs(cell));
  switch (kind) {
    case "integer":
      return integer(BigInt(cell));
    case "decimal":
      return new Decimal(String(cell));
    case "float":
      return new Decimal(new Float(Number(cell)).repr());
    case "date":
    case "timestamp":
    case "timestamptz":
      return DateTime.fromIso(String(cell), kind === "date") ?? cell;
    default:
      return fromJs(cell);
  }
}

class AdapterResponse extends Module {
  constructor(
    private readonly message: string,
    rowsAffected: Value,
    code: Value = message.replace(/[\s\d]+$/, ""),
  ) {
    super("AdapterResponse", { _message: message, code, rows_affected: rowsAffected });
  }

  override toString(): string {
    return this.message;
  }
}

/** What `adapter.execute` gives: a response and a table. */
export function executeResult(message: string, result: Result, print: Print): Value {
  const response = new AdapterResponse(message, result.changed || result.rows.length);
  return new Tuple([response, ResultTable.from(result, print)]);
}

/** Where `statement` leaves its results, for the render of one node. */
export function resultStore(): Record<"store_result" | "store_raw_result" | "load_result", Callable> {
  const results = new Map<string, Value>();
  const store = (name: Value, response: Value, given: Value): Value => {
    const table = given ?? ResultTable.from({ columns: [], rows: [] });
    const data =
      table instanceof ResultTable ? table.iterate().map((row) => new Tuple((row as Tuple).items)) : [];
    results.set(toText(name), new Dict(Object.entries({ response, data, table })));
    return "";
  };
  return {
    store_result: define(
      "store_result",
      ["name", "response", "agate_table?"],
      (name, response, table = null) => store(name, response, table),
    ),
    store_raw_result: define(
      "store_raw_result",
      ["name", "message?", "code?", "rows_affected?", "agate_table?"],
      (name, message = "", code = null, rows = null, table = null) =>
        store(name, new AdapterResponse(toText(message), rows, code), table),
    ),
    load_result: define("load_result", ["name"], (name) => results.get(toText(name)) ?? null),
  };
}
