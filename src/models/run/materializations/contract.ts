import type { Database } from "../../../database/database.js";
import { dropStatement, type RelationName } from "../../../database/relation.js";
import type { Fill } from "../../../database/staged.js";
import { UsageError } from "../../../errors.js";
import { id, raw, type Sql, sql } from "../../../sql/sql.js";
import type { Column } from "../../builtins/index.js";
import { type ColumnInfo, listOf, type Node, type Settings, settingsOf, textsOf } from "../../node.js";
import type { Context } from "./materialization.js";

function isEnforced(node: Node): boolean {
  return settingsOf(node.config.contract).enforced === true;
}

function nameOf({ name, quote }: ColumnInfo): Sql {
  return quote ? id(name) : raw(name);
}

function typeOf(column: ColumnInfo, node: Node): Sql {
  if (!column.data_type)
    throw new UsageError(`The contract of ${node.name} needs a data_type for "${column.name}".`);
  return raw(String(column.data_type).replace(/^string$/i, "text"));
}

function withoutSize(type: string): string {
  return type
    .toLowerCase()
    .replace(/\(.*\)/, "")
    .replace("character varying", "text");
}

/** Refuses a relation whose columns' names or types are not those of the model's enforced contract. */
export async function checkContract(
  { node, session }: Context,
  database: Database,
  built: RelationName,
): Promise<void> {
  if (!isEnforced(node)) return;
  const { adapter } = session;
  const declared = Object.values(node.columns).map(
    (column) => sql`cast(null as ${typeOf(column, node)}) as ${nameOf(column)}`,
  );
  if (declared.length === 0)
    throw new UsageError(`The contract of ${node.name} lists no columns. Add them in its YAML.`);
  const model = await database.stageTemporary({ ...built, name: "contract" }, sql`select ${declared}`);
  const describe = ({ name, dtype }: Column): string =>
    `${adapter.nameKey(name, true)} ${withoutSize(dtype)}`;
  const expected = (await session.columnsOf(model)).map(describe);
  const found = (await session.columnsOf(built)).map(describe);
  await database.engine.query(dropStatement(database.nameOf(model), "table"));
  const differences = [
    ...expected
      .filter((column) => !found.includes(column))
      .map((column) => `only the contract has ${column}`),
    ...found.filter((column) => !expected.includes(column)).map((column) => `only the SQL has ${column}`),
  ];
  if (differences.length > 0) {
    throw new UsageError(
      `${node.name} breaks its enforced contract: ${differences.join("; ")}. Change the SQL or the YAML.`,
    );
  }
}

/** Under an enforced contract, a table is declared with its types and constraints, then filled. */
export function contractedFill(context: Context, database: Database, query: Sql): Fill | undefined {
  const { node } = context;
  if (!isEnforced(node)) return undefined;
  return async (head, table) => {
    const shape = await database.stageTemporary(table, sql`select * from ${query} as model_subq limit 0`);
    await checkContract(context, database, shape);
    const constraint = async (each: Settings): Promise<string> =>
      constraintText(each, each.to ? await context.render(`{{ ${each.to} }}`) : "");
    const columns = Object.values(node.columns);
    const definitions: string[] = [];
    for (const column of columns) {
      const constraints = await Promise.all(listOf(column.constraints).map(settingsOf).map(constraint));
      definitions.push([nameOf(column).text, typeOf(column, node).text, ...constraints].join(" "));
    }
    definitions.push(...(await Promise.all((node.constraints ?? []).map(constraint))));
    const { changed } = await database.engine.query(
      sql`${dropStatement(database.nameOf(shape), "table")}; ${head} (${definitions.map(raw)});
          insert into ${database.nameOf(table)} select ${columns.map(nameOf)} from ${query} as model_subq`,
    );
    return changed;
  };
}

/** Without `columns`, the form that follows a column's type. */
function constraintText({ type, expression, columns, to_columns }: Settings, referenced: string): string {
  const list = columns ? ` (${textsOf(columns).join(", ")})` : "";
  if (type === "check") return `check (${expression})`;
  if (type === "custom") return String(expression);
  if (type !== "foreign_key") return `${String(type).replace("_", " ")}${list} ${expression ?? ""}`;
  const target = referenced ? `${referenced} (${textsOf(to_columns).join(", ")})` : expression;
  return `${columns ? `foreign key${list} ` : ""}references ${target}`;
}
