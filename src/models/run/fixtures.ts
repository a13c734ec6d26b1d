import { posix, resolve } from "node:path";
import { readText } from "../../authored-file.js";
import { UsageError } from "../../errors.js";
import { fromJs, toText } from "../../jinja/index.js";
import { id, sql } from "../../sql/sql.js";
import { quotedList } from "../../text.js";
import { isSettings, type Node, type Settings } from "../node.js";
import type { Project } from "../project/project.js";
import { parseSeed } from "./materializations/seed-file.js";

/** A unit test's rows, or a query that gives them. */
export type Fixture = Settings[] | string;

export interface FixtureColumn {
  name: string;
  type: string;
}

/** Reads an entry of `given`, for its `input`, or `expect`. A seed that is given no rows stands for itself. */
export function readFixture(
  entry: Settings,
  test: Node,
  { environment, dir }: Project,
  input?: Node,
): Fixture {
  const { format, fixture } = entry;
  let { rows } = entry;
  let file = environment.fileOf(test);
  if (fixture != null) {
    const found = environment
      .packageOf(test)
      .files("test", `.${format}`)
      .find(({ path }) => path.startsWith("fixtures/") && posix.parse(path).name === fixture);
    if (!found)
      throw new UsageError(`There is no fixture ${fixture}.${format}. Put it under tests/fixtures.`);
    [rows, file] = [readText(found.absolute, found.shown), found.shown];
  } else if (rows == null && input?.resource_type === "seed") {
    const seed = environment.fileOf(input);
    return csvRows(readText(resolve(dir, seed), seed), String(input.config.delimiter), seed);
  }
  if (format === "dict" && Array.isArray(rows) && rows.every(isSettings)) return rows;
  if (format === "csv" && typeof rows === "string") return csvRows(rows, ",", file);
  if (format === "sql" && typeof rows === "string") return rows;
  throw new UsageError(
    `The rows of ${entry.input ?? "expect"} do not fit the format "${format}". "dict" takes a list of mappings; "csv" and "sql" take text or a "fixture".`,
  );
}

/** The columns that the rows mention, in any letter case. All of them, if there is no row to tell. */
export function namedColumns(fixture: Fixture, columns: FixtureColumn[], subject: string): FixtureColumn[] {
  const named = new Set(
    typeof fixture === "string" ? [] : fixture.flatMap((row) => [...cellsOf(row).keys()]),
  );
  const known = columns.map(({ name }) => name.toLowerCase());
  const unknown = [...named].find((name) => !known.includes(name));
  if (unknown !== undefined)
    throw new UsageError(
      `The rows of ${subject} name the column "${unknown}". Use ${quotedList(known, 30)}.`,
    );
  return named.size === 0 ? columns : columns.filter(({ name }) => named.has(name.toLowerCase()));
}

/** The rows as a query with these columns. A column that a row leaves out is NULL. */
export function fixtureQuery(fixture: Fixture, columns: FixtureColumn[], subject: string): string {
  if (typeof fixture === "string") return fixture;
  namedColumns(fixture, columns, subject);
  const select = (row: Settings): string => {
    const cells = cellsOf(row);
    const values = columns.map(
      ({ name, type }) => `cast(${literal(cells.get(name.toLowerCase()))} as ${type}) as ${id(name).text}`,
    );
    return `select ${values.join(", ")}`;
  };
  return fixture.length === 0 ? `${select({})} limit 0` : fixture.map(select).join("\nunion all\n");
}

function cellsOf(row: Settings): Map<string, unknown> {
  return new Map(Object.entries(row).map(([name, value]) => [name.toLowerCase(), value]));
}

function literal(value: unknown): string {
  if (value == null) return "null";
  return typeof value === "string" ? sql`${value}`.text : toText(fromJs(value));
}

function csvRows(text: string, delimiter: string, file: string): Settings[] {
  const { header, rows } = parseSeed(text, delimiter, file);
  return rows.map((cells) => Object.fromEntries(header.map((name, index) => [name, cells[index]])));
}
