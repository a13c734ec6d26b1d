import { randomBytes } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { build, defineContract, load, recipe, run } from "../../src/index.js";
import { messageOf, project } from "../models/support.js";
import { recipeFiles } from "../recipes/support.js";
import { freshDestination, hasPostgres, psql } from "../support/destinations.js";
import { file } from "../support/files.js";

const columns = { id: { type: "integer" }, v: { type: "text" } } as const;
const csv = (rows) => `id,v\n${rows.split(" ").join("\n")}\n`;
const select = (rows) =>
  `select * from (values ${rows.replace(/(\d+),(\w+)/g, "($1, '$2')").replaceAll(") (", "), (")}) as given (id, v)`;

/** `write("1,a 2,b")` replaces the rows of `t (id, v)`, and throws if the run fails. */
async function loader(mode) {
  const to = await freshDestination("postgres");
  const contract = defineContract({ name: "t", mode, columns, breaker: { max_shrink: "100%" } });
  const batch = mode === "append" ? "b" : undefined;
  return { to, write: (rows) => load(contract, file("t.csv", csv(rows)), { to, batch }) };
}

async function builder(path, text, extra = "") {
  const { projectDir, address } = await project("postgres", { [path]: "" });
  await psql(address, `alter database ${address.split("/").at(-1)} set search_path = dw`);
  async function write(rows) {
    writeFileSync(join(projectDir, path), extra + text(rows));
    const result = await build({ projectDir });
    if (result.status !== "success") throw new Error(messageOf(result, "t"));
  }
  return { to: address, write };
}

const WRITERS = {
  load: () => loader("replace"),
  batch: () => loader("append"),
  seed: () => builder("seeds/t.csv", csv),
  model: () => builder("models/t.sql", select, "{{ config(materialized='table') }}"),
  async recipe() {
    const to = await freshDestination("postgres");
    return {
      to,
      write: (rows) => recipe(recipeFiles({ t: `create table t as ${select(rows)}` })("t"), { on: to }),
    };
  },
};

const rowsOf = async (to, from, setUp = "") =>
  (await psql(to, `${setUp} select id || ',' || v as row from ${from} order by 1`))
    .map(({ row }) => row)
    .join(" ");
const newRole = () => `reader_${randomBytes(4).toString("hex")}`;

describe.skipIf(!hasPostgres).each(Object.keys(WRITERS))("replacing rows by a %s", (name) => {
  async function written(setUp) {
    const writer = await WRITERS[name]();
    await writer.write("1,a 2,b 3,c");
    await psql(writer.to, setUp);
    return writer;
  }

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
      const { to, write } = await builder("models/t.sql", select, config);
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
    const hooked = await builder(
      "models/t.sql",
      select,
      `{{ config(materialized='table', post_hook='${hook}') }}`,
    );
    for (const rows of ["1,a", "1,b"]) await hooked.write(rows);
    expect(await psql(hooked.to, "select policyname from pg_policies")).toEqual([{ policyname: "p" }]);

    const { to, write } = await builder(
      "models/t.sql",
      select,
      "{{ config(materialized='table', indexes=[{'columns': ['v']}]) }}",
    );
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
