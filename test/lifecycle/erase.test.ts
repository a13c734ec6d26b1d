import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import { expect, test } from "vitest";
import {
  build,
  discardQuarantine,
  erase,
  history,
  load,
  recipe,
  replay,
  report,
  sql,
  undo,
} from "../../src/index.js";
import { Spellings } from "../../src/lifecycle/spellings.js";
import {
  freshDestination,
  hasPostgres,
  type Kind,
  onEachDestination,
  psql,
} from "../support/destinations.js";
import { file, folder } from "../support/files.js";
import { hasPython, python } from "../support/python.js";

const people = {
  name: "people",
  mode: "replace",
  breaker: { max_quarantined: 6, max_shrink: "100%" },
  columns: {
    cpf: { type: "text", pattern: String.raw`\d{11}` },
    age: { type: "integer" },
    phone: { type: { value: "integer", on_fail: "nullify" }, nullable: true },
  },
};

const csv = (name: string, ...lines: string[]) => file(name, ["cpf,age,phone", ...lines, ""].join("\n"));

/** All that is stored, as other programs read it. */
async function everything(on: string, kind: Kind) {
  if (kind === "postgres") return execFileSync("pg_dump", [on], { encoding: "utf8" });
  if (kind === "folder") {
    return python(
      `import sys, pathlib, pyarrow.parquet as pq
for p in pathlib.Path(sys.argv[1]).rglob("*"):
    print(p.name, "" if p.is_dir() else pq.ParquetFile(p).read().to_pylist() if p.suffix == ".parquet" else p.read_text(errors="replace"))`,
      on,
    );
  }
  const [dump, instance] = [folder(), await DuckDBInstance.create(on, { access_mode: "READ_ONLY" })];
  const connection = await instance.connect();
  await connection.run(`export database '${dump}'`);
  connection.closeSync();
  instance.closeSync();
  return readdirSync(dump)
    .map((name) => readFileSync(join(dump, name), "utf8"))
    .join();
}

const TRACE = /123\D?456\D?789\D?09/g;

onEachDestination((fresh, kind) => {
  test("no trace of an erased value stays, and neither a retry nor an undo brings it back", {
    skip: kind === "folder" && !hasPython,
    timeout: 120_000,
  }, async () => {
    const on = await fresh();
    const others = ["11111111111,30,", "22222222222,bad,"];
    const first = csv(
      "1.csv",
      ...others,
      "12345678909,40,",
      "123.456.789-09,41,",
      "123 456 789 09,42,",
      "3333,43,",
    );
    await load(people, first, { to: on });
    const [{ dq_id: typo }] = await sql("select dq_id from quarantine.people where cpf = '3333'", { on });
    await replay(people, { to: on, from: file("fix.csv", `dq_id,cpf,age,phone\n${typo},12345678909,43,\n`) });
    await discardQuarantine({ on, rule: "age.type", reason: "asked by 123.456.789-09" });
    const second = csv(
      "from_12345678909.csv",
      ...others,
      "12345678909,44,",
      "44444444444,45,123.456.789-09x",
      "123.456.789-09,46,,too many",
      "Ana,12345678909x,123456789-09",
    );
    expect((await load(people, second, { to: on })).status).toBe("published");
    expect((await load(people, csv("3.csv", ...Array(7).fill("123456789-09,47,")), { to: on })).status).toBe(
      "tripped",
    );
    expect((await load(people, file("4.csv", "12345678909,48,1\n"), { to: on })).status).toBe("refused");
    await recipe(file("ages.sql", "create table ages as select age from people"), { on });
    const before = await everything(on, kind);
    expect(before.match(TRACE).length).toBeGreaterThan(20);

    const match = { cpf: "123.456.789-09" };
    const planned = await erase("people", { on, match, dryRun: true });
    expect((await everything(on, kind)).match(TRACE)).toEqual(before.match(TRACE));
    const result = await erase("people", { on, match });
    expect(result).toEqual({ ...planned, status: "erased" });
    expect(result).toMatchObject({
      erased: { table: 1, quarantine: 2, rejected: 7, quarantineHistory: 3, undo: 4 },
      dependents: ["ages"],
    });
    const page = (await report({ on, out: join(folder(), "report.html") })).file;
    expect(`${await everything(on, kind)}${readFileSync(page, "utf8")}`.match(TRACE)).toBeNull();
    expect(await sql("select cpf from quarantine.people", { on })).toEqual([{ cpf: "22222222222" }]);
    expect((await history({ on }))[0]).toMatchObject({ status: "erased", removed: 1 });
    expect((await erase("people", { on, match })).status).toBe("unchanged");

    await undo("people", { on });
    expect(await sql("select cpf from people", { on })).toEqual([{ cpf: "11111111111" }]);
    expect((await load(people, first, { to: on })).status).toBe("unchanged");
    expect((await everything(on, kind)).match(TRACE)).toBeNull();
    const { status, tables } = await load(people, second, { to: on });
    expect([status, tables.people.objections[0].check]).toEqual(["tripped", "erased_content"]);
  });
});

test("a short value goes only from its own column, and a mistake changes nothing", async () => {
  const on = await freshDestination("folder");
  const columns = { id: { type: "integer" }, n: { type: "integer", max: 5 } };
  const input = file("in.csv", "id,n\n7,1\n17,1\n007,9\n8,7\n7,1,1\n70,1,1\n");
  await load({ name: "t", breaker: { max_quarantined: "100%" }, columns }, input, { to: on, format: "csv" });
  await expect(erase("t", { on, match: { di: 7 } })).rejects.toThrow(
    't has no column "di". It has "id", "n".',
  );
  await expect(erase("t", { on, match: { id: 7.4 } })).rejects.toThrow('"id" is of type integer');
  await expect(erase("t", { on, match: { id: "9".repeat(20) } })).rejects.toThrow("has no such value");
  await expect(erase("t", { on, match: { id: "" } })).rejects.toThrow("Give the value to erase");
  await expect(erase("u", { on, match: { id: 7 } })).rejects.toThrow('no loaded table "u". Name one of "t".');
  expect(await history({ on })).toHaveLength(1);
  expect((await erase("t", { on, match: { id: 7 } })).erased).toMatchObject({ table: 1, quarantine: 2 });
  expect(await sql("select id from t", { on })).toEqual([{ id: 17 }]);
  expect(await sql("select coalesce(id, dq_raw) as id from quarantine.t", { on })).toEqual([
    { id: "8" },
    { id: "70,1,1" },
  ]);
});

test("an erasure finds a Korean name, and says what may remain in models and a renamed column", async () => {
  const on = await freshDestination("duckdb");
  const phone = { type: { value: "integer", on_fail: "nullify" }, nullable: true };
  const contract = (own) => ({ ...people, columns: { phone, n: { type: "integer", max: 5 }, ...own } });
  const input = file("in.csv", "name,phone,n\n김민수,9x,1\n김민수,1,9\nRui,1,1\nEva,1,1\nLeo,1,1\n");
  await load(contract({ name: { type: "text" } }), input, { to: on });
  const projectDir = folder({
    "dbt_project.yml": "{ name: shop, profile: shop }",
    "profiles.yml": `shop: { target: dev, outputs: { dev: { type: duckdb, path: ${JSON.stringify(on)} } } }`,
    "models/sources.yml":
      "sources: [{ name: raw, schema: main, tables: [{ name: all, identifier: people }] }]",
    "models/base.sql": "{{ config(materialized='ephemeral') }} select * from {{ source('raw', 'all') }}",
    "models/names.sql": "{{ config(materialized='table') }} select name from {{ ref('base') }}",
    "models/other.sql": "select 1 as one",
  });
  await build({ projectDir });
  expect(await erase("people", { on, projectDir, match: { name: "김민수" } })).toMatchObject({
    erased: { table: 1, quarantine: 1, findings: 1 },
    dependents: ["main.names"],
    notices: [],
  });

  await load(contract({ who: { type: "text" } }), file("in.csv", "who,phone,n\nRui,1,1\nEva,1,1\n"), {
    to: on,
  });
  expect(await erase("people", { on, match: { name: "Rui" } })).toMatchObject({
    erased: { table: 0, undo: 1 },
    notices: [expect.stringContaining('no longer has the column "name", so its rows stay')],
  });
});

test.each([
  [
    "text",
    "ana@example.com",
    ["ANA@Example.com", 'x;"ana@example.com";y', "ana\\u0040example.com"],
    ["mariana@example.com", "m.ana@example.com", "ana@example.com.br"],
  ],
  ["text", "João Sá", ["JOAO  SA", '{"n":"Jo\\u00e3o S\\u00e1"}'], ["João Sales"]],
  ["text", "01234567890", ["012.345.678-90", "1234567890"], ["912345678901"]],
  ["text", "(84) 99999-1234", ["84999991234", "+55 (84) 99999-1234", "84 99999 1234"], ["(85) 99999-1234"]],
  ["decimal(9,2)", "1234.5", ["R$ 1.234,50", "1,234.5"], ["11234.5", "1234.55"]],
  ["date", "1990-03-07", ["7/3/1990", "07.03.90", "19900307"], ["17/03/1990"]],
])("the %s %s is found as files spell it", (type, value, same, other) => {
  const spellings = new Spellings({ name: "c", type }, value);
  expect([...same, ...other].filter((text) => spellings.test("within", text))).toEqual(same);
});

test.skipIf(!hasPostgres)("an erasure reaches no other table through a foreign key", async () => {
  const on = await freshDestination("postgres");
  await load({ name: "t", key: ["id"], columns: { id: { type: "integer" } } }, file("in.csv", "id\n1\n2\n"), {
    to: on,
  });
  await psql(
    on,
    "create table orders (id bigint references t on delete cascade); insert into orders values (1)",
  );
  await expect(erase("t", { on, match: { id: 1 } })).rejects.toThrow("rows of orders refer to");
  expect((await erase("t", { on, match: { id: 2 } })).erased.table).toBe(1);
  expect(await psql(on, "select id from orders")).toEqual([{ id: 1 }]);
});
