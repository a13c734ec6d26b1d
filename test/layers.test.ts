import { existsSync, readdirSync, readFileSync } from "node:fs";
import { posix } from "node:path";
import ts from "typescript";
import { expect, test } from "vitest";

/** A folder of src/ may import only from the rows above its own. The helpers at the top of src/ are above all. */
const LAYERS = [
  ["sql"],
  ["http", "jinja", "contract", "parquet", "runtime"],
  ["database"],
  ["backends"],
  ["read", "export"],
  ["destination"],
  ["quarantine"],
  ["gate"],
  ["replay", "infer"],
  ["recipes", "models"],
  ["lifecycle"],
  ["cnpj", "ted", "report"],
  ["demo"],
  ["library.ts"],
  ["cli", "index.ts", "thread.ts"],
];

/** Each source file with the source files that it imports, counting type imports and `import()`. */
const IMPORTS = new Map(
  readdirSync("src", { recursive: true, encoding: "utf8" })
    .filter((file) => /\.tsx?$/.test(file))
    .map((file) => [file, importsOf(file)]),
);
const EDGES = [...IMPORTS].flatMap(([from, targets]) => targets.map((to) => ({ from, to })));

function importsOf(file: string): string[] {
  return ts
    .preProcessFile(readFileSync(`src/${file}`, "utf8"))
    .importedFiles.filter(({ fileName }) => fileName.startsWith("."))
    .map(({ fileName }) => posix.join(posix.dirname(file), fileName).replace(/\.js$/, ".ts"))
    .map((path) => (existsSync(`src/${path}`) ? path : `${path}x`));
}

const folderOf = (file: string) => file.split("/")[0];
const layerOf = (file: string) => LAYERS.findIndex((layer) => layer.includes(folderOf(file)));
const backendOf = (file: string) => /^backends\/(\w+)\//.exec(file)?.[1];
const shown = (edges: typeof EDGES) => edges.map(({ from, to }) => `${from} > ${to}`);

test("every folder has a layer, and every import names a source file", () => {
  expect([...IMPORTS.keys()].filter((file) => file.includes("/") && layerOf(file) < 0)).toEqual([]);
  expect(shown(EDGES.filter(({ to }) => !IMPORTS.has(to)))).toEqual([]);
  expect(IMPORTS.get("index.ts")).toContain("library.ts");
});

test("a folder imports only from the layers above it", () => {
  const across = EDGES.filter(({ from, to }) => folderOf(from) !== folderOf(to) && layerOf(to) >= 0);
  expect(shown(across.filter(({ from, to }) => layerOf(to) >= layerOf(from)))).toEqual([]);
});

test("a backend is imported only within backends/, and by the dbt profile of the same name", () => {
  const outside = EDGES.filter(({ from, to }) => backendOf(to) && folderOf(from) !== "backends");
  expect(shown(outside.filter(({ from, to }) => from !== `models/adapters/${backendOf(to)}.ts`))).toEqual([]);
});

test("no imports form a circle", () => {
  const circles: string[] = [];
  const visited = new Set<string>();
  const visit = (file: string, chain: string[]) => {
    if (chain.includes(file)) circles.push([...chain.slice(chain.indexOf(file)), file].join(" > "));
    if (visited.has(file)) return;
    visited.add(file);
    for (const next of IMPORTS.get(file) ?? []) visit(next, [...chain, file]);
  };
  for (const file of IMPORTS.keys()) visit(file, []);
  expect(circles).toEqual([]);
});
