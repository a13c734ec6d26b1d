import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { recipe } from "../../src/index.js";
import { crivo } from "../support/cli.js";
import { empresa, loadSmallMonth, monthWith, smallPack } from "../support/cnpj.js";
import { folder } from "../support/files.js";
import { recipeFiles, rows } from "./support.js";

test("the page's recipe runs, goes stale with the next month, and is rebuilt", async () => {
  const text = /```sql\n([\s\S]*?)```/.exec(readFileSync("docs/recipes.md", "utf8"))?.[1] ?? "";
  const cwd = folder({ "reports/by_state.sql": `\uFEFF${text.replaceAll("\n", "\r\n")}` });
  const run = async (...args: string[]) => (await crivo(args, { cwd, env: { CRIVO_DEST: "out" } })).stdout;
  await loadSmallMonth({ from: await monthWith(), to: `${cwd}/out` });
  expect(await run("recipe", "reports/by_state.sql")).toMatch(
    /^empresas_busca_nome: built in .*\n {2}empresas_busca_nome {2}1 row\nby_state: built .*\n.*\n\nPublished in/,
  );
  expect(await rows(`${cwd}/out`, "select * from by_state")).toEqual([["SP", 1]]);

  const next = await monthWith({ Empresas0: empresa({ razao_social: "NOVA" }) }, "2026-09");
  expect(await run("cnpj", "load", "--from", next, "--pack", smallPack)).toContain(
    "Stale recipes: empresas_busca_nome, by_state.",
  );
  const list = await run("recipe", "--list");
  expect(list).toMatch(/^by_state +stale +Active head offices by state\.$/m);
  expect(list).toMatch(/^cnaes_hierarquia +not built +Each activity's .* CNAE 2\.3\.$/m);
  expect(JSON.parse(await run("recipe", "--stale", "--json"))).toMatchObject({
    status: "published",
    recipes: { by_state: { status: "built", tables: { by_state: 1 } } },
    staleRecipes: [],
  });
  expect(await rows(`${cwd}/out`, "select razao_social from empresas_busca_nome")).toEqual([["NOVA"]]);
});

test("a recipe that cannot run says why", async () => {
  const path = recipeFiles({
    a: "-- needs: b\ncreate table a as select 1",
    b: "/* Needs: a */ create table b as select 1",
    lost: "-- needs: nowhere\ncreate table c as select 1",
    query: "select 1",
    log: "create table if not exists log (n integer)",
  });
  const failure = (name: string) => expect(recipe(name, { on: `${folder()}/out` })).rejects;
  await failure(path("a")).toThrow("Recipes need each other: a > b > a.");
  await failure(path("lost")).toThrow(/lost\.sql needs "nowhere", but there is no recipe "nowhere"/);
  await failure(path("query")).toThrow("creates no table");
  await failure(path("log")).toThrow('"if not exists" would keep the last run\'s log');
  await failure("missing.sql").toThrow("There is no file missing.sql.");
  await failure("cnaes_hierarquia").toThrow(/cnaes_hierarquia\.sql:7: .*cnaes[\s\S]*Load that table first/);
});
