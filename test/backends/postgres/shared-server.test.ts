import { randomBytes } from "node:crypto";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { type PostgresServer, startPostgres } from "../../../scripts/postgres-server.js";
import { PostgresEngine } from "../../../src/backends/postgres/engine.js";
import { defineContract, load } from "../../../src/index.js";
import { raw } from "../../../src/sql/sql.js";
import { freshDestination, hasPostgres, psql } from "../../support/destinations.js";
import { hasPgbouncer, startPgbouncer } from "../../support/pgbouncer.js";
import { builder, columns, newRole, rowsOf, select, WRITERS } from "./writers.js";

const MAIN_WRITERS = ["load", "recipe", "model"];
const WRITER_LOCK = 0x637269766f;

const asRole = (url, role) => url.replace("postgres@", `${role}@`);
const contract = (name, rest = {}) => defineContract({ name, mode: "replace", columns, ...rest });
const ROWS = [{ id: 1, v: "a" }];

describe.skipIf(!hasPgbouncer)("pgbouncer in transaction mode", () => {
  test("runs share it with busy clients, and leave no lock or setting behind", async () => {
    const direct = await freshDestination("postgres");
    await psql(
      direct,
      `alter database ${direct.split("/").at(-1)} set idle_in_transaction_session_timeout = '1h'`,
    );
    const { url: to, stop } = await startPgbouncer(direct, 3);
    onTestFinished(stop);
    const seen = new Set();
    let isBusy = true;
    const clients = [1, 2, 3].map(async () => {
      const client = await PostgresEngine.connect(to);
      while (isBusy) {
        const { rows } = await client.query(
          raw(`select concat_ws(' ', current_setting('idle_in_transaction_session_timeout'), current_setting('lock_timeout'),
            current_setting('search_path'), (select count(*) from pg_locks where locktype = 'advisory' and pid = pg_backend_pid())), pg_sleep(0.01)`),
        );
        seen.add(rows[0][0]);
      }
      await client.close();
    });
    try {
      await Promise.all(["a", "b", "c"].map((name) => load(contract(name), ROWS, { to })));
      for (const name of ["a", "b", "c"])
        expect((await load(contract(name), ROWS, { to })).status).toBe("unchanged");
      for (const name of ["recipe", "model"]) {
        for (const rows of ["1,a", `2,${name}`]) await WRITERS[name](to)(rows);
        expect(await rowsOf(direct, "t")).toBe(`2,${name}`);
      }
    } finally {
      isBusy = false;
      await Promise.all(clients);
    }
    expect([...seen]).toEqual(['1h 0 "$user", public 0']);
  }, 120_000);
});

describe.skipIf(!hasPostgres)("logical replication", () => {
  let server: PostgresServer;
  beforeAll(async () => {
    server = await startPostgres([
      "fsync=off",
      "wal_level=logical",
      "max_logical_replication_workers=12",
      "max_worker_processes=20",
      "wal_retrieve_retry_interval=100ms",
    ]);
  }, 120_000);
  afterAll(() => server?.stop());

  async function database() {
    const name = `test_${randomBytes(6).toString("hex")}`;
    await psql(`${server.url}/postgres`, `create database ${name}`);
    return `${server.url}/${name}`;
  }

  /** Returns a check that a subscriber to the publication `p` comes to hold these rows. */
  async function subscribe(to) {
    const [copy, slot] = [await database(), to.split("/").at(-1)];
    const tables = await psql(
      to,
      `select format('create schema if not exists %I; create table %1$I.%I (%s);', schemaname, tablename,
          string_agg(format('%I %s', attname, format_type(atttypid, atttypmod)), ', ')) as statement
        from pg_publication_tables join pg_attribute on attrelid = format('%I.%I', schemaname, tablename)::regclass and attnum > 0
        group by schemaname, tablename`,
    );
    await psql(copy, tables.map(({ statement }) => statement).join(""));
    await psql(to, `select pg_create_logical_replication_slot('${slot}', 'pgoutput')`);
    await psql(
      copy,
      `create subscription ${slot} connection '${to}' publication p with (create_slot = false, copy_data = false)`,
    );
    onTestFinished(() => psql(copy, `drop subscription ${slot}`));
    return (rows) => expect.poll(() => rowsOf(copy, "t"), { timeout: 20_000 }).toBe(rows);
  }

  test.each(
    MAIN_WRITERS.flatMap((name) => ["all tables", "tables in schema public"].map((scope) => [name, scope])),
  )(
    "a subscriber follows a %s under a publication for %s",
    async (name, scope) => {
      const to = await database();
      await psql(to, `create publication p for ${scope}`);
      const write = WRITERS[name](to);
      await write("1,a 2,b");
      const arrives = await subscribe(to);
      for (const rows of ["1,x 2,y", "2,z 3,w"]) await write(rows);
      await arrives("2,z 3,w");
      const unlogged = "select relname from pg_class where relpersistence = 'u' and relkind = 'r'";
      expect(await psql(to, `${unlogged} and relname !~ '^_crivo_undo_'`)).toEqual([]);
    },
    120_000,
  );

  test("a subscriber follows a table that must be swapped, through the publication's filter", async () => {
    const to = await database();
    const write = builder(
      to,
      "models/t.sql",
      select,
      "{{ config(materialized='table', post_hook='create index named on {{ this }} (v)') }}",
    );
    await write("1,a");
    await psql(to, "create publication p for table t (id, v) where (id > 1)");
    const arrives = await subscribe(to);
    for (const rows of ["1,x 2,y", "1,x 3,z"]) await write(rows);
    await arrives("3,z");
  }, 120_000);
});

describe.skipIf(!hasPostgres)("ordinary roles", () => {
  /** Runs each GRANT that a refusal names, until the work succeeds. Returns how many refusals that took. */
  async function granting(admin, work) {
    for (let refusals = 0; ; refusals++) {
      const error = await work().then(
        () => undefined,
        (error) => error,
      );
      if (!error) return refusals;
      const grants = error.message.match(/GRANT [^;]+;/g);
      if (!grants || refusals > 6) throw error;
      await psql(admin, grants.join(""));
    }
  }

  test.each(MAIN_WRITERS)(
    "a %s names the grants that each of two roles needs",
    async (name) => {
      const [to, ana, bob] = [await freshDestination("postgres"), newRole(), newRole()];
      await psql(to, `create role ${ana} login; create role ${bob} login`);
      expect(
        await granting(to, () => load(contract("first"), ROWS, { to: asRole(to, ana) })),
      ).toBeGreaterThan(0);
      for (const rows of ["1,a", "2,b"]) await granting(to, () => WRITERS[name](asRole(to, bob))(rows));
      await granting(to, () => WRITERS[name](asRole(to, ana))("3,c"));
      expect(await rowsOf(to, "t")).toBe("3,c");
      expect(
        await psql(to, "select tableowner from pg_tables where schemaname = 'public' and tablename = 't'"),
      ).toEqual([{ tableowner: bob }]);
    },
    120_000,
  );

  test("a statement_timeout does not end the wait for another run", async () => {
    const to = await freshDestination("postgres");
    const other = await PostgresEngine.connect(to);
    await other.query(
      raw(
        `alter database ${to.split("/").at(-1)} set statement_timeout = '2s'; select pg_advisory_lock(${WRITER_LOCK})`,
      ),
    );
    const loading = load(contract("t"), ROWS, { to });
    const waited =
      "select 1 from pg_stat_activity where wait_event = 'advisory' and datname = current_database() and now() - query_start > '2.2s'";
    await expect.poll(() => psql(to, waited), { timeout: 20_000, interval: 300 }).toHaveLength(1);
    await other.close();
    expect((await loading).status).toBe("published");
  });

  test.each([2_000, 6_000])(
    "a key of %i random bytes, in hex, is refused with the way forward",
    async (bytes) => {
      const to = await freshDestination("postgres");
      const rows = [...ROWS, { id: 2, v: randomBytes(bytes).toString("hex") }];
      await expect(load(contract("t", { key: ["v"] }), rows, { to })).rejects.toThrow(
        /2,700 bytes.*"max_length"/,
      );
      const limited = contract("t", {
        key: ["v"],
        columns: { ...columns, v: { type: "text", max_length: 600 } },
      });
      await load(limited, rows, { to, accept: true });
      expect(await rowsOf(to, "t")).toBe("1,a");
    },
  );
});
