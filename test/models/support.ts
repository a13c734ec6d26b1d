import { join } from "node:path";
import { describe } from "vitest";
import type { BuildResult } from "../../src/index.js";
import { DuckDbEngine, openDuckDb } from "../../src/runtime/duckdb.js";
import { select } from "../../src/runtime/engine.js";
import { raw } from "../../src/sql/sql.js";
import { freshDestination, hasPostgres, psql } from "../support/destinations.js";
import { folder } from "../support/files.js";

export type EngineName = "duckdb" | "postgres";

const PROJECT = "name: shop\nprofile: shop\n";

function profile(output: object) {
  return JSON.stringify({
    shop: { target: "dev", outputs: { dev: { schema: "dw", threads: 2, ...output } } },
  });
}

/** A project named `shop` that needs no database. `dbt_project.yml` is added to the name and profile. */
export function offline(files: Record<string, string | Uint8Array>, output: object = { type: "duckdb" }) {
  return folder({
    "profiles.yml": profile(output),
    ...files,
    "dbt_project.yml": PROJECT + (files["dbt_project.yml"] ?? ""),
  });
}

/** The same on an empty database, whose target schema is `dw`. */
export async function project(engine: EngineName, files: Record<string, string | Uint8Array>) {
  if (engine === "postgres") {
    const address = await freshDestination("postgres");
    const { hostname: host, port, pathname } = new URL(address);
    const output = { type: engine, host, port, user: "postgres", password: "", dbname: pathname.slice(1) };
    return { projectDir: offline(files, output), address, query: (text: string) => psql(address, text) };
  }
  const path = join(folder(), "shop.duckdb");
  const query = async (text: string) => {
    const instance = await openDuckDb(path);
    const connection = await DuckDbEngine.connect(instance);
    return select(connection, raw(text)).finally(async () => {
      await connection.close();
      instance.closeSync();
    });
  };
  return { projectDir: offline(files, { type: engine, path }), address: path, query };
}

export function onEachEngine(tests: (engine: EngineName) => void) {
  describe("duckdb", () => tests("duckdb"));
  describe.skipIf(!hasPostgres)("postgres", () => tests("postgres"));
}

/** Each node's status by name, with a test's count when it found rows. */
export function verdicts({ results }: BuildResult) {
  return Object.fromEntries(
    results.map(({ name, status, failures }) => [name, failures ? `${status} ${failures}` : status]),
  );
}

export function messageOf({ results }: BuildResult, name: string) {
  return results.find((result) => result.name === name)?.message;
}
