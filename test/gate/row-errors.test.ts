import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { gzipSync } from "node:zlib";
import { expect, onTestFinished, test } from "vitest";
import { check } from "../../src/index.js";
import { blocks } from "../support/docs.js";
import { folder } from "../support/files.js";

const sales = {
  name: "sales",
  mode: "append",
  columns: { id: { type: "integer" }, amount: { type: "decimal(9,2)", gt: 0 } },
};
const input = (text) => ({ name: "sales.csv", data: Buffer.from(text) });
const [rowError, refusal] = blocks("docs/inputs.md", "json").map((text) => JSON.parse(text));

test("errors has every reason of the first bad rows, in line order, broken records among them", async () => {
  const text = "id,amount\n1,5\n2,-5\n3,1,1\nx,0\n5,-1\n";
  const { errors, tables } = await check(sales, input(text), { rows: 3 });
  expect(errors[0]).toEqual(rowError);
  expect(errors.map(({ line, column, check, value }) => [line, column, check, value])).toEqual([
    [3, "amount", "gt", "-5"],
    [4, null, "field_count", "3,1,1"],
    [5, "id", "type", "x"],
    [5, "amount", "gt", "0"],
  ]);
  expect(tables.sales.quarantined).toBe(4);
  expect(await check(sales, input(text))).not.toHaveProperty("errors");
  expect((await check(sales, input("id,amount\n1,5\n"), { rows: 3 })).errors).toEqual([]);
  await expect(check(sales, input(text), { rows: -1 })).rejects.toThrow("--rows takes a whole number");
});

test("errors shows no sensitive value, in its own cell, a broken record or a cell that swallowed it", async () => {
  const columns = { id: { type: "integer" }, pin: { type: "integer", sensitive: true } };
  const result = await check({ ...sales, columns }, input('id,pin\n1,hush\n2,hush,3\n"3\nhush",4\nx,5\n'), {
    rows: 9,
  });
  expect(result.errors.map(({ value }) => value)).toEqual([null, null, null, "x"]);
  expect(JSON.stringify(result)).not.toContain("hush");
});

test("a refusal has its columns apart from its advice", async () => {
  expect((await check(sales, input("id\n1\n"))).refusal).toEqual(refusal);
});

test("a row above the header is explained without the contract's settings", async () => {
  expect((await check(sales, input("1,2\nid,amount\n3,4\n"))).refusal).toMatchObject({
    message: expect.stringMatching(/Move the header to the top\.$/),
    advice: 'If the lines above it are no data, set "skip: 1" under "read".',
  });
});

test.each([
  ["unexpected_columns", ["more"], "id,amount,more\n1,2,3\n"],
  ["repeated_column", ["id"], "id,amount,id\n1,2,3\n"],
  ["no_header", ["id", "amount"], "a,b\n1,2\n"],
  ["ambiguous", ["amount"], "id;amount\n1;1.200\n"],
  ["empty", [], ""],
  ["damaged", [], gzipSync("id,amount\n1,2\n").subarray(0, 20)],
])("a refusal's code: %s", async (code, columns, text) => {
  expect((await check(sales, input(text))).refusal).toMatchObject({ code, columns });
});

test("the upload service, bundled as the docs say, answers with bad lines and keeps its size limit", async () => {
  const cwd = folder();
  cpSync("examples/upload", cwd, { recursive: true });
  mkdirSync(join(cwd, "node_modules"));
  symlinkSync(resolve("."), join(cwd, "node_modules/crivo"));
  const bundling = blocks("docs/library.md", "sh").find((block) => block.includes("esbuild"));
  execFileSync("bash", ["-ec", bundling.replace("npx esbuild", resolve("node_modules/.bin/esbuild"))], {
    cwd,
    stdio: "pipe",
  });
  const child = spawn(process.execPath, ["bundle.mjs"], { cwd, env: { PORT: "0", MAX_BYTES: "1000" } });
  onTestFinished(() => void child.kill());
  const url = String(await once(child.stdout, "data")).trim();
  const post = async (body) => {
    const reply = await fetch(url, { method: "POST", body });
    return [reply.status, await reply.json()];
  };
  expect(await post("x".repeat(500_000))).toMatchObject([413, { code: "too_large" }]);
  expect(await post("id,amount,cpf\n1,2.50,00000000000\n")).toEqual([
    200,
    { rows: 1, badRows: 0, errors: [] },
  ]);
  expect(await post("id,amount,cpf\n1,2.50,123\n")).toMatchObject([
    422,
    { badRows: 1, errors: [{ line: 2, column: "cpf", check: "pattern", value: null }] },
  ]);
  expect(await post("id,amount\n1,2.50\n")).toEqual([
    422,
    { code: "missing_columns", columns: ["cpf"], message: 'upload:1: missing column "cpf".' },
  ]);
});
