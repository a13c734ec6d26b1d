import { describe, expect, test, vi } from "vitest";
import { PostgresEngine } from "../../../src/backends/postgres/engine.js";
import { defineContract, load, recipe, run } from "../../../src/index.js";
import { raw } from "../../../src/sql/sql.js";
import { project } from "../../models/support.js";
import { recipeFiles } from "../../recipes/support.js";
import { freshDestination, hasPostgres, psql } from "../../support/destinations.js";
import { file } from "../../support/files.js";
import { builder, columns, csv, newRole, rowsOf, select, WRITERS } from "./writers.js";

async function model(config) {
  const to = await freshDestination("postgres");
  return { to, write: builder(to, "models/t.sql", select, config) };
}

describe.skipIf(!hasPostgres).each(Object.keys(WRITERS))("replacing rows by a %s", (name) => {
  async function written(setUp) {
    const to = await freshDestination("postgres");
    const writer = { to, write: WRITERS[name](to) };
    await writer.write("1,a 2,b 3,c");
    await psql(writer.to, setUp);
    return writer;
  }

  test("keeps the comments of indexes and constraints", async () => {
    const { to, write } = await written(`create index by_v on t (v); comment on index by_v is 'it''s ours';
      alter table t add constraint one unique (v, id); comment on constraint one on t is 'rule'; comment on index one is 'key'`);
    await write("1,new");
    const comments = `select obj_description('by_v'::regclass) as plain, obj_description(conindid, 'pg_class') as key,
      obj_description(oid, 'pg_constraint') as rule from pg_constraint where conname = 'one'`;
    expect(await psql(to, comments)).toEqual([{ plain: "it's ours", key: "key", rule: "rule" }]);
  });

  test("keeps views, grants, comments, indexes and settings", async () => {
    const role = newRole();
    const { to, write } =
      await written(`create role ${role}; grant select, update (v) on t to ${role}; comment on table t is 'ours';
      create view shout as select id, upper(v) as v from t; create view echo as select * from shout; grant select on echo to ${role};
      create unique index "my index" on t (lower(v)) where id > 0; create index by_id on t (id);
      alter table t alter v set not null, alter v set statistics 7, alter v set storage main, alter v set (n_distinct = 5),
        set (fillfactor = 70, toast.autovacuum_enabled = off), replica identity full, cluster on by_id`);
    const settings = () =>
      psql(
        to,
        `select reloptions, relreplident, obj_description(c.oid), attnotnull, attstattarget, attstorage, attoptions,
          (select reloptions from pg_class where oid = c.reltoastrelid) as toast,
          array(select pg_get_indexdef(indexrelid) || indisclustered from pg_index where indrelid = c.oid order by 1) as indexes
        from pg_class c join pg_attribute on attrelid = c.oid and attname = 'v' where c.oid = 't'::regclass`,
      );
    const before = await settings();
    await write("1,new");
    expect(await settings()).toEqual(before);
    expect(await rowsOf(to, "echo", `set role ${role}; update t set v = v;`)).toBe("1,NEW");
    await expect(psql(to, `set role ${role}; delete from t`)).rejects.toThrow("permission denied");
  });

  test("keeps constraints, defaults and triggers", async () => {
    const { to, write } =
      await written(`create table ids as select generate_series(1, 9) as id; alter table ids add unique (id);
      alter table t add check (v <> 'bad'), add unique (v), add foreign key (id) references ids (id), alter v set default 'none';
      create function refuse() returns trigger language plpgsql as $$ begin raise 'no updates'; end $$;
      create trigger frozen before update on t execute function refuse()`);
    await write("1,new");
    await expect(write("1,bad")).rejects.toThrow("t_v_check");
    await expect(write("1,x 2,x")).rejects.toThrow("t_v_key");
    await expect(write("10,x")).rejects.toThrow("t_id_fkey");
    await expect(psql(to, "update t set v = 'x'")).rejects.toThrow("no updates");
    expect(await rowsOf(to, "t", "insert into t (id) values (2);")).toBe("1,new 2,none");
  });

  test("keeps an identity, with its next number", async () => {
    const { to, write } = await written(
      "alter table t alter id set not null, alter id add generated always as identity (start 50)",
    );
    await write("1,new");
    expect(await rowsOf(to, "t", "insert into t (v) values ('next');")).toBe("1,new 50,next");
  });

  test("keeps a generated column", async () => {
    const { to, write } = await written("alter table t add shout text generated always as (upper(v)) stored");
    await write("1,new");
    expect(await psql(to, "select shout from t")).toEqual([{ shout: "NEW" }]);
  });

  test.each([
    ["a function", "create function f() returns setof t language sql as 'select * from t'", "f()"],
    [
      "another table's policy",
      "create table o (id int); create policy p on o using (id in (select id from t))",
      "t",
    ],
  ])("keeps %s that depends on it", async (_, setUp, from) => {
    const { to, write } = await written(setUp);
    await write("1,new");
    expect(await rowsOf(to, from)).toBe("1,new");
  });

  test("keeps a key that the table itself refers to", async () => {
    const { to, write } = await written(
      "alter table t add constraint z unique (id), add constraint a foreign key (id) references t (id)",
    );
    await write("1,new");
    expect(
      await psql(to, "select conname from pg_constraint where conrelid = 't'::regclass order by 1"),
    ).toEqual([{ conname: "a" }, { conname: "z" }]);
  });

  test("keeps a materialized view", async () => {
    const { to, write } = await written("create materialized view m as select * from t");
    await write("4,d");
    expect(await rowsOf(to, "m", "refresh materialized view m;")).toBe("4,d");
  });

  test("leaves it in its publication", async () => {
    const { to, write } = await written("create publication p for table t");
    await write("4,d");
    expect(await rowsOf(to, "t")).toBe("4,d");
    expect(await psql(to, "select tablename from pg_publication_tables")).toEqual([{ tablename: "t" }]);
  });

  test("holds no new reader up while it waits for an old one", async () => {
    const { to, write } = await written("select 1");
    const reader = await PostgresEngine.connect(to);
    await reader.query(raw("begin; select * from t"));
    const events = [];
    const writing = write("4,d", { onProgress: (event) => events.push(event.message) });
    // A batch is replaced in place, so it need not wait.
    if (name !== "batch") {
      await vi.waitFor(
        () => expect(events).toContain("Waiting for queries on the old table to end."),
        30_000,
      );
      expect(await rowsOf(to, "t")).toBe("1,a 2,b 3,c");
      await reader.query(raw("commit"));
    }
    await writing.finally(() => reader.close());
    expect(await rowsOf(to, "t")).toBe("4,d");
  });

  test.each(["cascade", "set null", "restrict"])(
    "leaves the rows that refer to it, on delete %s",
    async (action) => {
      const { to, write } = await written(`alter table t add unique (id);
      create table notes (id int references t (id) on delete ${action}, v text); insert into notes values (1, 'x'), (2, 'y')`);
      await write("1,a 2,new 4,d");
      await expect(write("1,z 4,z")).rejects.toThrow(
        "t would lose 1 of the keys (id) that rows of notes refer to",
      );
      await expect(write("1,y 1,z 2,z")).rejects.toThrow("repeat a value of its unique key (id)");
      expect([await rowsOf(to, "t"), await rowsOf(to, "notes")]).toEqual(["1,a 2,new 4,d", "1,x 2,y"]);
    },
  );

  test("leaves the rows of a child", async () => {
    const { to, write } = await written(
      "create table child () inherits (t); insert into child select * from t where id = 1",
    );
    await write("4,d");
    expect([await rowsOf(to, "only t"), await rowsOf(to, "child")]).toEqual(["4,d", "1,a"]);
  });

  test("leaves it a partition, and guards the keys of its parent", async () => {
    const { to, write } = await written(`create table parent (like t, unique (id)) partition by range (id);
      alter table parent attach partition t default;
      create table notes (id int references parent (id) on delete cascade, v text); insert into notes values (1, 'x')`);
    await write("1,new 4,d");
    await expect(write("4,e")).rejects.toThrow("would lose 1 of the keys");
    expect([await rowsOf(to, "parent"), await rowsOf(to, "notes")]).toEqual(["1,new 4,d", "1,x"]);
  });

  test("shows a role no more than before", async () => {
    const [role, other] = [newRole(), newRole()];
    const { to, write } =
      await written(`create role ${role}; create role ${other}; grant select on t to ${role};
      do $$ begin execute format('grant usage on schema %I to public', current_schema()); end $$;
      alter default privileges grant select on tables to ${other};
      alter table t enable row level security; create policy one on t to ${role} using (id = 1)`);
    await write("1,new 2,new");
    expect(await rowsOf(to, "t", `set role ${role};`)).toBe("1,new");
    await expect(rowsOf(to, "t", `set role ${other};`)).rejects.toThrow("permission denied");
  });
});

describe.skipIf(!hasPostgres)("PostgreSQL", () => {
  test.each(["delete+insert", "merge"])(
    "an incremental %s leaves referring rows and children",
    async (strategy) => {
      const config = `{{ config(materialized='incremental', unique_key='id', incremental_strategy='${strategy}') }}`;
      const { to, write } = await model(config);
      await write("1,a 2,b");
      await psql(
        to,
        `alter table t add primary key (id); create table child () inherits (t); insert into child values (1, 'c');
      create table notes (id int references t on delete cascade, v text); insert into notes values (1, 'x')`,
      );
      await write("1,new 3,c");
      const found = await Promise.all(["only t", "child", "notes"].map((from) => rowsOf(to, from)));
      expect(found).toEqual(["1,new 2,b 3,c", "1,c", "1,x"]);
      await psql(
        to,
        "alter table t add unique (v); create table tags (v text references t (v) on update cascade); insert into tags values ('b')",
      );
      await expect(write("2,renamed")).rejects.toThrow(
        "would lose 1 of the keys (v) that rows of tags refer to",
      );
    },
  );

  test("a table that refers to itself takes new rows whole, or none", async () => {
    const to = await freshDestination("postgres");
    const tree = { id: columns.id, v: { type: "integer" } } as const;
    const contract = defineContract({ name: "t", mode: "replace", key: ["id"], columns: tree });
    const write = (rows) => load(contract, file("t.csv", csv(rows)), { to });
    await write("1,1 2,1");
    await psql(to, "alter table t add foreign key (v) references t on delete cascade");
    await expect(write("2,1 3,2")).rejects.toThrow("would lose 1 of the keys");
    await write("2,3 3,3");
    expect(await rowsOf(to, "t")).toBe("2,3 3,3");
  });

  test("--force does not take the row security off the user's table", async () => {
    const to = await freshDestination("postgres");
    await psql(to, "create table t (other int); alter table t enable row level security");
    const contract = defineContract({ name: "t", mode: "replace", columns });
    await expect(load(contract, [{ id: 1, v: "a" }], { to, force: true })).rejects.toThrow(
      "would lose its row-level security",
    );
  });

  test("a hook may make a model's policy on each run, and a refilled model gains no index", async () => {
    const hook =
      "alter table {{ this }} enable row level security; create policy p on {{ this }} using (id = 1)";
    const hooked = await model(`{{ config(materialized='table', post_hook='${hook}') }}`);
    for (const rows of ["1,a", "1,b"]) await hooked.write(rows);
    expect(await psql(hooked.to, "select policyname from pg_policies")).toEqual([{ policyname: "p" }]);

    const { to, write } = await model("{{ config(materialized='table', indexes=[{'columns': ['v']}]) }}");
    await write("1,a");
    await psql(to, "create table child () inherits (t)");
    await write("1,b");
    expect(await psql(to, "select count(*) from pg_indexes where tablename = 't'")).toEqual([{ count: 1 }]);
  });

  test("a view that is made again keeps its security options, and gains no default privilege", async () => {
    const { projectDir, query } = await project("postgres", {
      "models/v.sql": "select {{ var('columns') }}",
    });
    await run({ projectDir, vars: { columns: "1 as k, 2 as j" } });
    await query(`alter view dw.v set (security_invoker); create view dw.mine with (security_barrier) as select k from dw.v;
      alter default privileges grant select on tables to public`);
    for (const columns of ["1 as k, 3 as j", "1 as k"]) {
      expect((await run({ projectDir, vars: { columns } })).status).toBe("success");
      expect(
        await query(`select reloptions, has_table_privilege('public', oid, 'select') as granted
          from pg_class where relnamespace = 'dw'::regnamespace order by relname`),
      ).toEqual([
        { reloptions: ["security_barrier=true"], granted: false },
        { reloptions: ["security_invoker=true"], granted: false },
      ]);
    }
  });

  test.each(["'%s'", "after_commit('%s')"])(
    "the hook %s may make an index on each run, beside the user's",
    async (form) => {
      const hooks = ["create index named on {{ this }} (v)", "create index on {{ this }} (id)"].map((hook) =>
        form.replace("%s", hook),
      );
      const { to, write } = await model(`{{ config(materialized='table', post_hook=[${hooks}]) }}`);
      await write("1,a");
      await psql(to, "create index mine on t (id, v)");
      await write("1,b");
      expect(
        await psql(
          to,
          "select string_agg(indexname, ' ' order by indexname) as names from pg_indexes where tablename = 't'",
        ),
      ).toEqual([{ names: "mine named t_id_idx" }]);
    },
  );

  test("a hook after the commit lets no repeated key in, and costs no index when it fails", async () => {
    const hook = "after_commit('select 1 / count(*) from {{ this }} where id = 1')";
    const { to, write } = await model(`{{ config(materialized='table', post_hook=${hook}) }}`);
    await write("1,a");
    await psql(to, "create unique index mine on t (id)");
    await expect(write("1,b 1,c")).rejects.toThrow("cannot keep its index mine");
    expect(await rowsOf(to, "t")).toBe("1,a");
    await expect(write("2,b")).rejects.toThrow("division by zero");
    await expect(psql(to, "insert into t values (2, 'c')")).rejects.toThrow("mine");
  });

  test("a load keeps a column's collation", async () => {
    const to = await freshDestination("postgres");
    const write = WRITERS.load(to);
    await write("1,a");
    await psql(to, 'alter table t alter v type text collate "POSIX"');
    await write("1,b");
    expect(await psql(to, "select collation for (v) as name from t")).toEqual([{ name: '"POSIX"' }]);
  });

  test("the user's not null stays beside a recipe's own", async () => {
    const on = await freshDestination("postgres");
    const run = (v) =>
      recipe(
        recipeFiles({ r: `create table t (id int not null, v text); insert into t values (1, ${v})` })("r"),
        { on },
      );
    await run("'a'");
    await psql(on, "alter table t alter v set not null");
    await expect(run("null")).rejects.toThrow("cannot keep its not null on v");
  });

  test("a recipe's own constraint goes when the recipe drops it", async () => {
    const on = await freshDestination("postgres");
    for (const [rule, id] of [
      ["primary key check (id < 2)", 1],
      ["", 2],
      ["", null],
    ])
      await recipe(recipeFiles({ r: `create table t (id int ${rule}); insert into t values (${id})` })("r"), {
        on,
      });
    expect(await psql(on, "select id from t")).toEqual([{ id: null }]);
  });

  test("a view that the build drops and rebuilds keeps its grants, its options and the views on it", async () => {
    const { projectDir, query } = await project("postgres", {
      "models/a.sql": "{{ config(materialized='table') }} select 1 as k, 2 as {{ var('name') }}",
      "models/v.sql": "select * from {{ ref('a') }} {{ var('tail', '') }}",
    });
    await run({ projectDir, vars: { name: "old" } });
    await query(
      "alter view dw.v set (security_barrier); grant select on dw.v to public; create view dw.mine as select k from dw.v",
    );
    await run({ projectDir, vars: { name: "renamed", tail: "where broken" } });
    await expect(query("select * from dw.mine")).rejects.toThrow(
      "dw.v does not fit the new dw.a, and has yet to be rebuilt",
    );
    expect((await run({ projectDir, vars: { name: "again" } })).status).toBe("success");
    expect(
      await query(
        "select k, reloptions, has_table_privilege('public', oid, 'select') as granted from dw.mine, pg_class where oid = 'dw.v'::regclass",
      ),
    ).toEqual([{ k: 1, reloptions: ["security_barrier=true"], granted: true }]);
  });

  test("a recipe's own foreign key survives its rebuild", async () => {
    const on = await freshDestination("postgres");
    const write = (id) =>
      recipe(
        recipeFiles({
          r: `create table a (id int primary key); create table b (id int references a); insert into a values (${id}); insert into b values (${id})`,
        })("r"),
        { on },
      );
    for (const id of [1, 2]) await write(id);
    expect(await psql(on, "select * from a join b using (id)")).toEqual([{ id: 2 }]);
    await expect(psql(on, "insert into b values (1)")).rejects.toThrow("violates foreign key");
  });
});
