import type { TableName } from "../sql/column-type.js";
import { raw, type Sql, sql } from "../sql/sql.js";

export type RelationKind = "table" | "view" | "materialized_view";

/** What is left out is the connection's default. */
export interface RelationName extends TableName {
  database?: string;
}

/** Without `schemas` or `names`, any will do. */
export interface RelationFilter {
  database?: string;
  schemas?: readonly string[];
  names?: readonly string[];
}

/** A table or view as the database has it. */
export interface Relation {
  schema: string;
  name: string;
  kind: RelationKind;
  isReadable: boolean;
  /** Tells it from a later table of the same name. None where the database has no such thing. */
  identity?: string | null;
  /** Whether it bears a sign of crivo's making that a dump of this table alone would keep. */
  isMarked?: boolean;
}

export interface Column {
  schema: string;
  table: string;
  name: string;
  /** In the database's words, with any size. */
  type: string;
  /** The type as dbt's adapter reports it, where that differs. */
  baseType?: string;
  charSize?: number | null;
  precision?: number | null;
  scale?: number | null;
  isGenerated?: boolean;
}

/** An index or a constraint. */
export interface Index {
  name: string;
  isPrimary?: boolean;
  /** The statement that drops it. */
  drop: string;
  /** The statement that marks it as a model's own, so that a rebuild does not carry it over. None if it has a comment. */
  mark: string | null;
}

export function only({ database, schema, name }: RelationName): RelationFilter {
  return { database, schemas: schema === undefined ? undefined : [schema], names: [name] };
}

/** One part of a filter, as a condition. */
export function isAmong(name: Sql, names: readonly string[] | undefined): Sql {
  return names ? sql`${name} in (${[...new Set(names)]})` : sql`true`;
}

export function dropStatement(name: Sql, kind: RelationKind): Sql {
  return sql`drop ${raw(kind.replace("_", " "))} if exists ${name}`;
}

/** The name is cut to make room, since a database would cut the suffix off. */
export function withSuffix(table: RelationName, suffix: string, maxBytes: number): RelationName {
  const { read } = new TextEncoder().encodeInto(table.name, new Uint8Array(maxBytes - suffix.length));
  return { ...table, name: table.name.slice(0, read) + suffix };
}
