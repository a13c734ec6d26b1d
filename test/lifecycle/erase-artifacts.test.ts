import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { build, defineContract, erase, load } from "../../src/index.js";
import { offline, project } from "../models/support.js";
import { crivo } from "../support/cli.js";
import { file } from "../support/files.js";

test("erase leaves the value in none of a project's artifacts", async () => {
  const { projectDir, address: on } = await project("duckdb", {
    "tests/rows.sql": "select email from main.people",
    "tests/broken.sql": "select 1 from main.people where cast(email as integer) = 1",
  });
  const contract = defineContract({ name: "people", columns: { email: { type: "text" } } });
  await load(contract, file("people.csv", "email\neva@example.com\n"), { to: on });
  await build({ projectDir });
  const target = join(projectDir, "target");
  const holding = () =>
    readdirSync(target).filter(
      (name) => name.endsWith(".json") && readFileSync(join(target, name), "utf8").includes("eva@"),
    );
  const options = { on, projectDir, match: { email: "eva@example.com" } };
  await erase("people", { ...options, dryRun: true });
  expect(holding()).toEqual(["last_build.json", "run_results.json"]);
  await erase("people", options);
  expect(holding()).toEqual([]);
});

test("erase clears each project that is named, wherever it keeps its artifacts", async () => {
  const tests = { "tests/rows.sql": "select email from main.people" };
  const settings = "target-path: \"{{ env_var('NOT_SET', 'built') }}\"";
  const { projectDir: first, address: on } = await project("duckdb", {
    ...tests,
    "dbt_project.yml": settings,
  });
  const second = offline(tests, { type: "duckdb", path: on });
  const contract = defineContract({ name: "people", columns: { email: { type: "text" } } });
  await load(contract, file("people.csv", "email\neva@example.com\n"), { to: on });
  await build({ projectDir: first });
  await build({ projectDir: second });
  await build({ projectDir: second, targetPath: "nightly" });
  const folders = [join(first, "built"), join(second, "target"), join(second, "nightly")];
  const holding = () =>
    folders.filter((each) => readFileSync(join(each, "last_build.json"), "utf8").includes("eva@"));
  expect(holding()).toEqual(folders);
  const flags = ["--project-dir", first, "--project-dir", second, "--target-path", "nightly"];
  await crivo(["erase", "people", "--match", "email=eva@example.com", "--on", on, ...flags]);
  expect(holding()).toEqual([]);
});

test("a target-path that only a build can tell is asked for", async () => {
  const { projectDir, address: on } = await project("duckdb", {
    "tests/rows.sql": "select email from main.people",
    "dbt_project.yml": "target-path: \"{{ var('folder') }}\"",
  });
  const contract = defineContract({ name: "people", columns: { email: { type: "text" } } });
  await load(contract, file("people.csv", "email\neva@example.com\n"), { to: on });
  await build({ projectDir, vars: { folder: "built" } });
  const options = { on, projectDir, match: { email: "eva@example.com" } };
  await expect(erase("people", options)).rejects.toThrow("Give its folder with --target-path.");
  await erase("people", { ...options, targetPath: "built" });
  expect(readFileSync(join(projectDir, "built", "last_build.json"), "utf8")).not.toContain("eva@");
});
