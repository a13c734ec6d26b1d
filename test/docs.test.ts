import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { transformSync } from "esbuild";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { contractJsonSchema } from "../src/contract/shape.js";
import { check, readContract } from "../src/index.js";
import { crivo } from "./support/cli.js";
import { blocks, follow, shell } from "./support/docs.js";
import { file, folder } from "./support/files.js";

const pages = [...readdirSync("."), ...readdirSync("docs").map((name) => `docs/${name}`)].filter((name) =>
  name.endsWith(".md"),
);

const prose = (page) => readFileSync(page, "utf8").replace(/```.*?```/gs, "");

/** The anchors that GitHub gives to a page's headings. */
const anchors = (page) =>
  [...prose(page).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N}_ -]/gu, "")
      .replaceAll(" ", "-"),
  );

test.each(pages)("the links of %s lead to a file and a heading", (page) => {
  const broken = [...prose(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)/g)].filter(
    ([, path, anchor]) => {
      const target = path ? join(dirname(page), path) : page;
      return !existsSync(target) || (anchor && !anchors(target).includes(anchor));
    },
  );
  expect(broken.map(([link]) => link)).toEqual([]);
});

test("the index lists every page", () => {
  const index = prose("docs/README.md");
  const names = readdirSync("docs").filter((name) => name.endsWith(".md") && name !== "README.md");
  expect(names.filter((name) => !index.includes(`](${name})`))).toEqual([]);
});

/** The keys at each place of a JSON Schema, such as "read.skip" and "columns.*.pad.width". */
function schemaKeys(schema, at = "") {
  const alternatives = [...(schema.anyOf ?? []), ...[schema.items ?? []].flat()];
  const children = Object.entries({ ...schema.properties, "*": schema.additionalProperties });
  return [
    ...alternatives.flatMap((each) => schemaKeys(each, at)),
    ...children.flatMap(([key, child]) => (child ? [at + key, ...schemaKeys(child, `${at}${key}.`)] : [])),
  ];
}

function usedKeys(value, at = "") {
  if (Array.isArray(value)) return value.flatMap((each) => usedKeys(each, at));
  return Object.entries(typeof value === "object" ? (value ?? {}) : {}).flatMap(([key, child]) => {
    const path = at + (at === "columns." ? "*" : key);
    return [path, ...usedKeys(child, `${path}.`)];
  });
}

test("every key of a contract is in a valid example", async () => {
  const examples = ["contracts", "rules", "reading", "fixes", "formats", "workbooks", "merge"]
    .flatMap((name) => ["yaml", "json"].flatMap((language) => blocks(`docs/${name}.md`, language)))
    .filter((block) => /^(name| {2}"\$schema"):/m.test(block));
  for (const example of examples) await readContract(file("c.yml", example));

  // All rules share one long form, so it is enough to show it on any of them.
  const shared = (key) => key.replace(".value.", ".").replace(/^.+\.(value|name|on_fail)$/, "$1");
  const used = new Set(examples.flatMap((example) => usedKeys(parse(example))).map(shared));
  const keys = schemaKeys(contractJsonSchema()).filter((key) => !key.endsWith("*"));
  expect(keys).toContain("columns.*.pad.width");
  expect(keys.filter((key) => !used.has(shared(key)))).toEqual([]);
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

test.each(["README.md", "README.pt-BR.md", "docs/tutorial.md", "docs/destinations.md"])(
  "the commands of %s print what it shows",
  { timeout: 120_000 },
  (page) => {
    const { printed, shown } = follow(page, folder());
    expect(shown).not.toEqual([]);
    expect(printed).toEqual(shown);
  },
);

test("every function of the library has an example that calls it", () => {
  const functions = [...readFileSync("src/library.ts", "utf8").matchAll(/(.*?)^export const (\w+)/gms)];
  const bare = functions.filter(([, above, name]) => !new RegExp(`@example.*\\b${name}\\(`, "s").test(above));
  expect(functions.length).toBeGreaterThan(30);
  expect(bare.map(([, , name]) => name)).toEqual([]);
});
