import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { build, load, test as runTests } from "../../src/index.js";
import { crivo } from "../support/cli.js";
import { hasPostgres } from "../support/destinations.js";
import { webhook } from "../support/webhook.js";
import { messageOf, onEachEngine, project } from "./support.js";

const SECRETS = /Zuleica|87,?654,?321/;
const contract = (sensitive: boolean) => `{ name: people, schema: raw, mode: replace,
  columns: { who: { type: text, sensitive: ${sensitive} }, pay: { type: integer, sensitive: ${sensitive} } } }`;

const FILES = {
  "marked.yml": contract(true),
  "unmarked.yml": contract(false),
  "people.csv": "who,pay\nZuleica,87654321\nZuleica,87654321\n",
  "dbt_project.yml": "models: { +materialized: table }",
  "models/sources.yml": "sources: [{ name: raw, tables: [{ name: people }] }]",
  "models/quoted.sql": "select cast(who as integer) as n from {{ source('raw', 'people') }}",
  "models/bare.sql": "select cast(pay as decimal(3,1)) as n from raw.people",
  "models/repeated.sql":
    "{{ config(indexes=[{'columns': ['who'], 'unique': true}]) }} select who from raw.people",
  "models/asked.sql": "{% do run_query('select cast(who as date) from raw.people') %} select 1 as n",
  "models/typo.sql": "select whom from raw.people",
  "tests/declared.sql":
    "{{ config(severity='warn') }} select who as alias from {{ source('raw', 'people') }}",
  "tests/undeclared.sql": "select pay from raw.people",
};

async function loaded(engine, contractFile: string, files = {}) {
  const made = await project(engine, { ...FILES, ...files });
  const reload = (file: string) =>
    load(join(made.projectDir, file), [join(made.projectDir, "people.csv")], { to: made.address });
  await reload(contractFile);
  return { ...made, reload };
}

onEachEngine((engine) => {
  test("no output of a build shows a value that a load marked sensitive", async () => {
    const raised =
      engine === "duckdb"
        ? "select error(who) as n from raw.people"
        : `{{ config(pre_hook="do $$ begin raise '%', (select min(who) from raw.people); end $$") }} select 1`;
    const { projectDir: cwd, address } = await loaded(engine, "marked.yml", { "models/raised.sql": raised });
    const { url, posts } = await webhook();
    const terminal = await crivo(["build", "--junit", "junit.xml", "--alert", url], { cwd });
    const json = await crivo(["build", "--json"], { cwd });
    await crivo(["report", "--on", address], { cwd });
    const files = ["junit.xml", "target/run_results.json", "report.html"].map((file) =>
      readFileSync(join(cwd, file), "utf8"),
    );
    expect(posts).toHaveLength(1);
    expect(JSON.stringify([terminal, json, files, posts])).not.toMatch(SECRETS);

    expect(terminal.stdout).toContain("PASS=0 WARN=1 ERROR=7");
    expect(terminal.stdout.match(/Got 2 results.*\n.*No rows are shown/g)).toHaveLength(2);
    const result = JSON.parse(json.stdout);
    expect(messageOf(result, "quoted")).toMatch(
      /(Could not convert string|invalid input syntax for type integer) …\nThe rest may quote a sensitive/,
    );
    expect(messageOf(result, "asked")).toMatch(/^models\/asked\.sql:1: .* …/);
    expect(messageOf(result, "typo")).toContain('"whom"');
  });

  test("values are shown until a load marks them, and again once a load lifts the mark", async () => {
    const { projectDir, reload } = await loaded(engine, "unmarked.yml");
    const shown = async () => {
      const result = await build({ projectDir, select: ["quoted", "undeclared"] });
      return result.results.filter((node) => SECRETS.test(JSON.stringify(node))).length;
    };
    expect(await shown()).toBe(2);
    await reload("marked.yml");
    expect(await shown()).toBe(0);
    await reload("unmarked.yml");
    expect(await shown()).toBe(2);
  });
});

test.each(["marked.yml", "gone.yml"])("a source that names %s hides values before any load", async (file) => {
  const { projectDir } = await loaded("duckdb", "unmarked.yml", {
    "models/sources.yml": `sources: [{ name: raw, tables: [{ name: people, meta: { crivo: { contract: ${file} } } }] }]`,
  });
  const result = await runTests({ projectDir });
  expect(result.results.map(({ failures, sample }) => [failures, sample])).toEqual([
    [2, undefined],
    [2, undefined],
  ]);
});

test.skipIf(!hasPostgres)("a role that cannot read the history sees no values", async () => {
  const { projectDir, query } = await loaded("postgres", "marked.yml");
  const path = join(projectDir, "profiles.yml");
  const profiles = JSON.parse(readFileSync(path, "utf8"));
  const { dev } = profiles.shop.outputs;
  dev.role = `"Reader of ${dev.dbname}"`;
  writeFileSync(path, JSON.stringify(profiles));
  await query(
    `create role ${dev.role}; grant usage on schema raw to ${dev.role}; grant select on raw.people to ${dev.role}`,
  );
  const { results } = await runTests({ projectDir, select: ["declared"] });
  expect(results.map(({ failures, sample }) => [failures, sample])).toEqual([[2, undefined]]);
});

test("a sample that cannot be computed leaves the verdict as it is", async () => {
  const { projectDir } = await loaded("duckdb", "unmarked.yml", {
    "tests/declared.sql": "{{ config(severity='warn') }} select cast(who as integer) from raw.people",
  });
  const { results } = await runTests({ projectDir, select: ["declared"] });
  expect(results).toMatchObject([{ status: "warn", failures: 2, sample: [] }]);
});
