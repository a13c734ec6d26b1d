import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { describe } from "vitest";
import { PostgresEngine } from "../../src/backends/postgres/engine.js";
import { select } from "../../src/runtime/engine.js";
import { raw } from "../../src/sql/sql.js";
import { folder } from "./files.js";

const server = process.env.CRIVO_TEST_POSTGRES;

export const hasPostgres = server !== undefined;

export type Kind = "folder" | "duckdb" | "postgres";

/** The kinds that can be tested here. */
export const KINDS: Kind[] = hasPostgres ? ["folder", "duckdb", "postgres"] : ["folder", "duckdb"];

/** Runs SQL on a PostgreSQL database as its user would, outside crivo's commands. */
export async function psql(url: string, statement: string) {
  const engine = await PostgresEngine.connect(url);
  return select(engine, raw(statement)).finally(() => engine.close());
}

/** The address of a new, empty destination. */
export async function freshDestination(kind: Kind) {
  if (kind !== "postgres") return join(folder(), kind === "folder" ? "out" : "warehouse.duckdb");
  const name = `test_${randomBytes(6).toString("hex")}`;
  await psql(`${server}/postgres`, `create database ${name}`);
  return `${server}/${name}`;
}

/** Declares the same tests for each kind of destination. */
export function onEachDestination(tests: (fresh: () => Promise<string>, kind: Kind) => void) {
  for (const kind of ["folder", "duckdb", "postgres"] as const) {
    describe.skipIf(!KINDS.includes(kind))(kind, () => tests(() => freshDestination(kind), kind));
  }
}
