import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { freePort } from "../../scripts/postgres-server.js";
import { crivo } from "../support/cli.js";
import { folder } from "../support/files.js";
import { offline } from "./support.js";

const files = {
  "models/a.sql":
    "{{ config(materialized='table', tags='daily') }} select 1 as k union all select {{ var('k', 2) }}",
  "models/s.yml":
    "models: [{ name: a, columns: [{ name: k, tests: [unique, { not_null: { severity: warn } }] }] }]",
};

const artifact = (dir: string, name: string) => JSON.parse(readFileSync(join(dir, "target", name), "utf8"));

test("a failed test: lines, sample, exit code and artifacts", async () => {
  const cwd = offline(files);
  const { code, stdout } = await crivo(
    ["--no-partial-parse", "build", "--vars", "{k: 1}", "--threads", "1"],
    { cwd },
  );
  expect(code).toBe(1);
  expect(stdout).toMatch(
    /^\d\d:\d\d:\d\d {2}1 of 3 OK created sql table model dw\.a \.+ \[SELECT 2 in \d\.\d\ds\]$/m,
  );
  expect(stdout).toMatch(/2 of 3 FAIL 1 unique_a_k \.+ \[FAIL 1 in/);
  expect(stdout.replace(/^.{10}/gm, "")).toContain(`Failure in test unique_a_k (models/s.yml)
  Got 1 result, configured to fail if != 0

  unique_field  n_records
  1             2

  compiled code at target/compiled/shop/models/s.yml/unique_a_k.sql

Done. PASS=2 WARN=0 ERROR=1 SKIP=0 NO-OP=0 TOTAL=3
`);
  expect(artifact(cwd, "run_results.json").results[1]).toMatchObject({
    status: "fail",
    failures: 1,
    compiled: true,
  });
  const { nodes, child_map } = artifact(cwd, "manifest.json");
  expect(nodes["model.shop.a"]).toMatchObject({
    tags: ["daily"],
    original_file_path: "models/a.sql",
    fqn: ["shop", "a"],
  });
  expect(child_map["model.shop.a"]).toHaveLength(2);
});

test("a warning exits 0, with its message on the next line", async () => {
  const { code, stdout } = await crivo(["build", "--vars", "k: 'null'", "--project-dir", offline(files)]);
  expect(code).toBe(0);
  expect(stdout).toMatch(/Warning in test not_null_a_k .*\n.* Got 1 result, configured to warn if != 0/);
});

test("--json prints one value; an empty selection prints no Done line", async () => {
  const cwd = offline(files);
  expect(JSON.parse((await crivo(["run", "--json"], { cwd })).stdout)).toMatchObject({
    status: "success",
    counts: { total: 1 },
  });
  const { code, stdout } = await crivo(["run", "--models", "nope"], { cwd });
  expect([code, stdout.includes("Done."), artifact(cwd, "run_results.json").results]).toEqual([0, false, []]);
  expect(stdout).toContain("The selection criterion 'nope' does not match any enabled nodes");
});

test("ls prints names or JSON lines", async () => {
  const cwd = offline(files);
  expect((await crivo(["ls"], { cwd })).stdout).toBe("shop.a\nshop.not_null_a_k\nshop.unique_a_k\n");
  const { stdout } = await crivo(
    ["ls", "-m", "a", "--output", "json", "--output-keys", "name", "config.materialized"],
    { cwd },
  );
  expect(stdout).toBe('{"name":"a","config.materialized":"table"}\n');
});

test("compile prints the SQL of a node selected by name", async () => {
  const { stdout } = await crivo(["compile", "-q", "-s", "a"], { cwd: offline(files) });
  expect(stdout).toBe(" select 1 as k union all select 2\n");
});

test("no connection exits 2 and shows no password", async () => {
  const output = {
    type: "postgres",
    host: "127.0.0.1",
    port: await freePort(),
    user: "u",
    password: "s3@cr/et",
    dbname: "d",
  };
  const { code, stdout, stderr } = await crivo(["build"], { cwd: offline(files, output) });
  expect([code, stderr]).toEqual([2, expect.stringContaining("Cannot connect to postgres://u@127.0.0.1")]);
  expect(stdout + stderr).not.toContain("s3");
});

test("an error shows no DBT_ENV_SECRET_ value", async () => {
  const attach = [{ path: "absent/{{ env_var('DBT_ENV_SECRET_KEY') }}.duckdb", read_only: true }];
  const { stderr } = await crivo(["build"], {
    cwd: offline(files, { type: "duckdb", attach }),
    env: { DBT_ENV_SECRET_KEY: "s3cret" },
  });
  expect(stderr).toContain("absent/*****.duckdb");
  expect(stderr).not.toContain("s3cret");
});

test("the manual's project builds as it shows", async () => {
  const manual = readFileSync("docs/models.md", "utf8");
  const shown = [...manual.matchAll(/^```\w+\n(?:#|--) (\S+)\n(.*?)^```/gms)].map(([, name, text]) => [
    name,
    text,
  ]);
  const [, command, done] = /^\$ crivo (.*)\n[^`]*(Done\. .*)/m.exec(manual) as string[];
  expect((await crivo(command.split(" "), { cwd: folder(Object.fromEntries(shown)) })).stdout).toContain(
    done,
  );
});
