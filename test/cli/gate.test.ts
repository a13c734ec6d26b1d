import { existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { crivo } from "../support/cli.js";
import { folder } from "../support/files.js";

const files = {
  "c.yml":
    "name: t\nversion: 3\nmode: replace\nbreaker: { max_quarantined: 50% }\ncolumns:\n  k: { type: integer }\n  v: { type: text }\n",
  "in.csv": "k,v\n1,=1+1\n2,'b\nx,=1+1\n-y,'b\n",
  "bad.csv": "k,v\nx,a\n",
  "other.csv": "k\n1\n",
};

test("load prints a summary, writes the manifest, and is unchanged the second time", async () => {
  const cwd = folder(files);
  const { code, stdout } = await crivo(["load", "c.yml", "in.csv", "--to", "out"], { cwd });
  expect(code).toBe(0);
  expect(stdout).toMatch(
    /t: 4 read, 2 published, 2 quarantined \(50%\)\n\n {2}2 {2}k.type must be a whole number\n +in.csv:4 {2}"x"/,
  );
  expect(stdout).toContain("out/quarantine/t.parquet");
  const sizeBytes = statSync(join(cwd, "out/t.parquet")).size;
  expect(JSON.parse(readFileSync(join(cwd, "out/manifest.json"), "utf8"))).toMatchObject({
    formatVersion: 2,
    schemaVersion: "3",
    tables: { t: { rows: 2, file: "t.parquet", sizeBytes, failures: { "k.type": 2 } } },
    totals: { rows: 2, sizeBytes, files: 1 },
  });
  const again = await crivo(["load", "c.yml", "in.csv", "--json"], { cwd, env: { CRIVO_DEST: "out" } });
  expect(JSON.parse(again.stdout).status).toBe("unchanged");
});

test("in CSV, published values are exact, and quarantined ones stay text in a spreadsheet", async () => {
  const cwd = folder(files);
  await crivo(["load", "c.yml", "in.csv", "--to", "out", "--format", "csv"], { cwd });
  expect(readFileSync(join(cwd, "out/t.csv"), "utf8")).toBe("k,v\n1,=1+1\n2,'b\n");
  expect(readFileSync(join(cwd, "out/quarantine/t.csv"), "utf8")).toMatch(/\nx,'=1\+1,.*\n'-y,''b,/);
  const { stdout } = await crivo(["sql", "select k, v from quarantine.t", "--on", "out", "--json"], { cwd });
  expect(JSON.parse(stdout)).toEqual([
    { k: "x", v: "=1+1" },
    { k: "-y", v: "'b" },
  ]);
});

test.each([
  [["check", "c.yml", "in.csv"], 1, "checked"],
  [["load", "c.yml", "bad.csv", "--to", "tripped"], 1, "tripped"],
  [["load", "c.yml", "other.csv", "--to", "out"], 1, "refused"],
  [["load", "c.yml", "none.csv", "--to", "out"], 2, "error"],
  [["load", "none.yml", "in.csv", "--to", "out"], 2, "error"],
  [["load", "c.yml", "in.csv"], 2, "error"],
  [["load", "c.yml", "in.csv", "--to", "postgres://me:hunter2@127.0.0.1:1/db"], 2, "error"],
])("%j exits %i as %s, with no stack and no trace", async (args, exit, status) => {
  const cwd = folder(files);
  const { code, stdout, stderr } = await crivo([...args, "--json"], { cwd });
  expect([code, JSON.parse(stdout).status]).toEqual([exit, status]);
  expect(stdout + stderr).not.toMatch(/hunter2|\n\s+at /);
  expect(existsSync(join(cwd, "out"))).toBe(false);
});

test.each([
  ["load in.csv c.yml --to out", "in.csv is data, not a contract. Name the contract first"],
  ["load c.yml in.csv --on out", "load and replay write --to DEST"],
  ["load c.yml in.csv --to out.parquet", '"out.parquet" is no destination. Give a folder'],
  ["load c.yml in.csv --to c.yml", "not a valid DuckDB database file"],
  ["report --on out", "There is no folder out."],
])("the slip %s is named", async (line, message) => {
  const { code, stderr } = await crivo(line.split(" "), { cwd: folder(files) });
  expect([code, stderr]).toEqual([2, expect.stringContaining(message)]);
});

test("a destination that ends in .db is a DuckDB file", async () => {
  const cwd = folder(files);
  await crivo(["load", "c.yml", "in.csv", "--to", "shop.db"], { cwd });
  expect(statSync(join(cwd, "shop.db")).isFile()).toBe(true);
});

test("a file that crivo did not create is replaced only with --force", async () => {
  const cwd = folder({ ...files, "out/t.parquet": "mine" });
  const args = ["load", "c.yml", "in.csv", "--to", "out"];
  expect(await crivo(args, { cwd })).toMatchObject({ code: 2, stderr: expect.stringContaining("--force") });
  expect(readFileSync(join(cwd, "out/t.parquet"), "utf8")).toBe("mine");
  expect((await crivo([...args, "--force"], { cwd })).code).toBe(0);
});

test("the demo splits its transactions, and can run again", async () => {
  const cwd = folder();
  for (const _ of [1, 2])
    expect(await crivo(["demo"], { cwd })).toMatchObject({
      code: 0,
      stdout: expect.stringContaining("check_anomalia_zscore"),
    });
  const query =
    "select (select count(*) from silver.transactions) + (select count(dq_error_log) from quarantine.transactions) as n";
  expect((await crivo(["sql", query, "--on", "crivo-demo"], { cwd })).stdout).toBe("n\n10000\n");
});
