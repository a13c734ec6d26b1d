import { dropStatement, type RelationKind } from "../../database/relation.js";
import { type Callable, define, isTruthy, TemplateError, toText, type Value } from "../../jinja/index.js";
import { id, raw } from "../../sql/sql.js";
import { type Column, executeResult, Relation } from "../builtins/index.js";
import type { Session } from "./connections.js";

/** The methods of `adapter` that reach the database. */
export function databaseMethods(session: Session, print: (text: string) => void): Record<string, Callable> {
  const { adapter } = session;
  const columnsOf = async (relation: Value | undefined): Promise<Column[]> => {
    const given = asRelation(relation);
    await session.beforeLookUp?.(given);
    return session.columnsOf(session.nameOf(given));
  };
  const at = (database?: Value, schema?: Value, identifier?: Value): Relation =>
    new Relation({
      database: database ? toText(database) : adapter.database,
      schema: toText(schema ?? ""),
      identifier: identifier ? toText(identifier) : null,
    });
  const change = async (statement: string): Promise<Value> => {
    await session.beginLazily();
    await session.execute(statement);
    return "";
  };
  const kindOf = async (relation: Relation): Promise<RelationKind> =>
    (await session.kindOf(relation)) ?? "table";
  return {
    execute: define("execute", ["sql", "auto_begin?", "fetch?", "limit?"], async (text, begins, fetch) => {
      if (isTruthy(begins ?? false)) await session.beginLazily();
      const result = await session.execute(toText(text));
      return executeResult(
        "OK",
        isTruthy(fetch ?? false) ? result : { ...result, columns: [], rows: [] },
        print,
      );
    }),
    get_relation: define(
      "get_relation",
      ["database", "schema", "identifier"],
      async (database, schema, identifier) => {
        const relation = at(database, schema, identifier);
        await session.beforeLookUp?.(relation);
        const type = await session.kindOf(relation);
        return type ? relation.with({ type }) : null;
      },
    ),
    list_relations: define("list_relations", ["database", "schema"], async (database, schema) => {
      const found = await session.relationsIn(at(database, schema));
      return found.map(({ name, kind }) => at(database, schema, name).with({ type: kind }));
    }),
    get_columns_in_relation: define("get_columns_in_relation", ["relation"], columnsOf),
    get_missing_columns: define("get_missing_columns", ["from_relation", "to_relation"], async (from, to) => {
      const present = new Set((await columnsOf(to)).map(({ name }) => name));
      return (await columnsOf(from)).filter(({ name }) => !present.has(name));
    }),
    check_schema_exists: define("check_schema_exists", ["database", "schema"], async (_, schema) => {
      const { rows } = await session.execute("select schema_name from information_schema.schemata");
      return rows.some(([name]) => name === schema);
    }),
    create_schema: define("create_schema", ["relation"], async (relation) => {
      await session.ensureSchema(asRelation(relation));
      return "";
    }),
    drop_schema: define("drop_schema", ["relation"], (relation) =>
      change(
        `drop schema if exists ${asRelation(relation).with({ database: null, identifier: null })} cascade`,
      ),
    ),
    drop_relation: define("drop_relation", ["relation"], async (relation) =>
      change(
        `${dropStatement(raw(String(asRelation(relation))), await kindOf(asRelation(relation))).text} cascade`,
      ),
    ),
    truncate_relation: define("truncate_relation", ["relation"], (relation) =>
      change(`truncate table ${asRelation(relation)}`),
    ),
    rename_relation: define("rename_relation", ["from_relation", "to_relation"], async (from, to) => {
      const kind = (await kindOf(asRelation(from))).replace("_", " ");
      return change(
        `alter ${kind} ${asRelation(from)} rename to ${id(String(asRelation(to).identifier)).text}`,
      );
    }),
    commit: () => session.commitLazily().then(() => ""),
  };
}

export function asRelation(value: Value | undefined): Relation {
  if (value instanceof Relation) return value.with({ filter: undefined });
  throw new TemplateError("This method of adapter takes a relation, such as ref(...), source(...) or this.");
}
