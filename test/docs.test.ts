import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { transformSync } from "esbuild";
import { expect, test } from "vitest";
import { check } from "../src/index.js";
import { crivo } from "./support/cli.js";
import { blocks, shell } from "./support/docs.js";
import { file, folder } from "./support/files.js";

const pages = [...readdirSync("."), ...readdirSync("docs").map((name) => `docs/${name}`)].filter((name) =>
  name.endsWith(".md"),
);

test.each(pages)("the links of %s lead somewhere", (page) => {
  const links = [...readFileSync(page, "utf8").matchAll(/\]\((?!https?:|#)([^)#]+)/g)].map(
    (match) => match[1],
  );
  expect(links.filter((link) => !existsSync(join(dirname(page), link)))).toEqual([]);
});

test("every command is in the list of commands", async () => {
  const commands = [
    ...(await crivo(["--help"])).stdout.split("Commands:")[1].matchAll(/^ {2}(?!help)(\w+)/gm),
  ].map((match) => match[1]);
  const page = readFileSync("docs/commands.md", "utf8");
  expect(commands.length).toBeGreaterThan(10);
  expect(commands.filter((command) => !page.includes(`\`crivo ${command}`))).toEqual([]);
});

test("the example contract reads a Brazilian file", async () => {
  const input =
    "id;Cliente;amount;created_at;paid_at\n1;ABC-12345;1.234,56;2026-01-02 10:00:00;03/01/2026\n2;ABC-12345;1,00;2026-01-02;01/01/2026";
  const { tables } = await check(
    file("c.yml", blocks("docs/contracts.md", "yaml")[0]),
    file("in.csv", input),
  );
  expect(tables.payments).toMatchObject({ published: 1, failures: [{ check: "paid_after_created" }] });
});

test("the example commands load and query a file", () => {
  const cwd = folder({
    "sales.csv": "transaction_id,customer_id,amount,currency,created_at\n1,ABC-12345,9.90,BRL,2026-01-02\n",
  });
  expect(shell(blocks("docs/commands.md", "sh")[0], cwd)).toMatch(/\nn\n1\n$/);
});

test("the library's example prints what its comments say", () => {
  const [source] = blocks("docs/library.md", "ts");
  const cwd = folder({ "example.mjs": transformSync(source, { loader: "ts" }).code });
  mkdirSync(join(cwd, "node_modules"));
  symlinkSync(resolve("."), join(cwd, "node_modules/crivo"));
  const promised = [...source.matchAll(/console\.log.*\/\/ (.*)/g)].map((match) => `${match[1]}\n`).join("");
  expect(
    execFileSync(process.execPath, ["example.mjs"], { cwd, encoding: "utf8", env: { NO_COLOR: "1" } }),
  ).toBe(promised);
});

test("the README's examples run", () => {
  const rows = Array.from({ length: 20 }, (_, index) => `${index},${index === 7 ? "-1" : "9.90"},BRL`);
  const cwd = folder({
    "sales.yml": blocks("README.md", "yaml")[0],
    "sales.csv": ["id,amount,currency", ...rows].join("\n"),
  });
  const [, gate, models] = blocks("README.md", "sh");
  expect(shell(gate, cwd)).toMatch(/19 published, 1 quarantined.*must be greater than 0/s);
  expect(shell(models, cwd)).toMatch(/Done\. PASS=\d+ WARN=0 ERROR=0/);
});
