import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { PostgresEngine } from "../../../src/backends/postgres/engine.js";
import { build, defineContract, load, sql as query } from "../../../src/index.js";
import { raw, sql } from "../../../src/sql/sql.js";
import { offline } from "../../models/support.js";
import { freshDestination, psql } from "../../support/destinations.js";
import { file, folder } from "../../support/files.js";
import { hasPgbouncer, startPgbouncer } from "../../support/pgbouncer.js";

const VALUES = String.raw`select concat_ws(' ', timestamptz '2024-01-02 03:04+00', 0.1::float8 + 0.2, 'a\b') as v`;
const EXACT = String.raw`2024-01-02 03:04:00+00 0.30000000000000004 a\b`;

describe.skipIf(!hasPgbouncer)("through pgbouncer in transaction mode", () => {
  let direct: string;
  let pooler: Awaited<ReturnType<typeof startPgbouncer>>;
  let untouched: string;

  /** What another client finds on the pool's only server connection. */
  function settingsOfNextClient() {
    const settings = "select current_user; select name, setting from pg_settings order by name";
    return execFileSync("psql", ["-XAt", "-c", settings, pooler.url], { encoding: "utf8" });
  }

  beforeAll(async () => {
    direct = await freshDestination("postgres");
    const unusual = [
      "timezone = 'Asia/Tokyo'",
      "datestyle = 'German'",
      "extra_float_digits = 0",
      "standard_conforming_strings = off",
      "idle_in_transaction_session_timeout = '1h'",
    ];
    for (const setting of unusual)
      await psql(direct, `alter database ${new URL(direct).pathname.slice(1)} set ${setting}`);
    pooler = await startPgbouncer(direct, 1);
    untouched = settingsOfNextClient();
  });
  afterAll(() => pooler?.stop());

  test("the settings hold for each way of sending a statement, and no other client meets them", async () => {
    const engine = await PostgresEngine.connect(pooler.url);
    const path = join(folder(), "out.csv");
    const ways = [
      async () => (await engine.query(raw(VALUES))).rows[0][0],
      () =>
        engine
          .query(sql`begin`)
          .then(() => ways[0]())
          .finally(() => engine.query(sql`commit`)),
      async () => {
        const rows = [];
        await engine.query(raw(VALUES), () => (row) => rows.push(row));
        return rows[0][0];
      },
      () => engine.copyToCsv(raw(VALUES), path).then(() => readFileSync(path, "utf8").split("\n")[1]),
      () => engine.query(sql`vacuum pg_am`).then(() => ways[0]()),
      () => engine.copyToCsv(sql`select 1 / 0`, path).catch(() => ways[0]()),
      () => engine.query(sql`select 1 / 0`).catch(() => ways[0]()),
    ];
    for (const way of ways) {
      expect(settingsOfNextClient()).toBe(untouched);
      expect(await way()).toBe(EXACT);
    }
    await engine.close();
  });

  test("a load, a query and a profile's role and search path leave nothing behind", async () => {
    const contract = defineContract({ name: "t", mode: "replace", columns: { x: { type: "float" } } });
    await load(contract, file("t.csv", "x\n0.30000000000000004\n"), { to: pooler.url });
    expect(await query("select x from t", { on: pooler.url })).toEqual([{ x: 0.1 + 0.2 }]);
    const { hostname: host, port, pathname } = new URL(pooler.url);
    const dbname = pathname.slice(1);
    const role = `${dbname}_builder`;
    await psql(direct, `create role ${role} superuser`);
    const model =
      "select current_user::text as who, current_setting('search_path') as path, current_setting('timezone') as zone";
    const output = {
      type: "postgres",
      host,
      port,
      dbname,
      user: "postgres",
      role,
      search_path: '$user, "My Own",Public',
    };
    await build({
      projectDir: offline({ "models/m.sql": `{{ config(materialized='table') }} ${model}` }, output),
    });
    expect(await psql(direct, "table dw.m")).toEqual([
      { who: role, path: '"$user", "My Own", public', zone: "Asia/Tokyo" },
    ]);
    expect(settingsOfNextClient()).toBe(untouched);
  });

  test("an abort stops the statement on the server", async () => {
    const controller = new AbortController();
    const engine = await PostgresEngine.connect(pooler.url, controller.signal);
    const sleeping = engine.query(sql`select pg_sleep(600)`);
    const sleepers =
      "select from pg_stat_activity where wait_event = 'PgSleep' and datname = current_database()";
    await vi.waitFor(async () => expect(await psql(direct, sleepers)).toHaveLength(1), 10_000);
    controller.abort(new Error("stopped"));
    await expect(sleeping).rejects.toThrow("stopped");
    await engine.close();
    expect(await psql(direct, sleepers)).toEqual([]);
  });
});
