import { describe, expect, test, vi } from "vitest";
import { PostgresEngine } from "../../src/backends/postgres/engine.js";
import { defineContract, load } from "../../src/index.js";
import { raw } from "../../src/sql/sql.js";
import { freshDestination, hasPostgres, psql } from "../support/destinations.js";

const columns = { k: { type: "integer" }, v: { type: "text" } } as const;
const contract = defineContract({ name: "t", mode: "replace", key: ["k"], columns });
const rows = (v) => [{ k: 1, v }];

async function loaded() {
  const to = await freshDestination("postgres");
  await load(contract, rows("old"), { to });
  return to;
}

/** Starts a load while a reader's transaction holds the table, and returns when the load waits to swap. */
async function blockedLoad(to) {
  const reader = await PostgresEngine.connect(to);
  await reader.query(raw("begin; select * from t"));
  const notices = [];
  const outcome = load(contract, rows("new"), {
    to,
    onProgress: (event) => notices.push(event.message),
  }).catch((error) => error);
  await vi.waitFor(() => expect(notices).toContain("Waiting for queries on the old table to end."), 30_000);
  return { reader, outcome };
}

describe.skipIf(!hasPostgres)("PostgreSQL", () => {
  test("a change that a view cannot follow is refused, and the table stays", async () => {
    const to = await loaded();
    await psql(to, "create view shout as select upper(v) as v from t");
    const narrower = defineContract({ name: "t", mode: "replace", columns: { k: columns.k } });
    await expect(load(narrower, [{ k: 2 }], { to })).rejects.toThrow(
      /The view shout does not fit.*Change or drop the view/s,
    );
    expect(await psql(to, "select * from shout")).toEqual([{ v: "OLD" }]);
  });

  test("a session that the server ends during a statement says what to do", async () => {
    await expect(psql(await loaded(), "select pg_terminate_backend(pg_backend_pid())")).rejects.toThrow(
      /connection to PostgreSQL failed: terminating connection.*Run this again/,
    );
  });

  test("rows that the server refuses are told by its reason, though the run goes on meanwhile", async () => {
    const to = await freshDestination("postgres");
    const watched = defineContract({ name: "t", drift: true, columns });
    await load(watched, rows("old"), { to });
    await psql(to, "alter table t add check (v <> 'new')");
    await expect(load(watched, rows("new"), { to })).rejects.toThrow('violates check constraint "t_v_check"');
  });

  test("a full scratch disk is not blamed on the connection", async () => {
    const engine = await PostgresEngine.connect(await loaded());
    const copying = engine.copyToCsv(raw("select * from t"), "/dev/full").finally(() => engine.close());
    await expect(copying).rejects.toMatchObject({ code: "ENOSPC" });
  });

  test("a dropped connection says what to do, and leaves no trace", async () => {
    const to = await loaded();
    const { reader, outcome } = await blockedLoad(to);
    await psql(
      to,
      `select pg_terminate_backend(pid) from pg_locks where locktype = 'advisory' and database = (select oid from pg_database where datname = current_database())`,
    );
    expect((await outcome).message).toMatch(/connection to PostgreSQL failed.*Run this again/);
    await reader.close();
    expect(
      await psql(
        to,
        "select v, (select count(*) from pg_tables where schemaname = 'public') as tables from t",
      ),
    ).toEqual([{ v: "old", tables: 1 }]);
    expect((await load(contract, rows("new"), { to })).status).toBe("published");
  });
});
