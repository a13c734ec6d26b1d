import { chmod, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { build } from "esbuild";
import { contractJsonSchema } from "../src/contract/shape.js";

/** Every run loads these, and each is many small files. Bundled, they start several times faster. */
const BUNDLED = ["@duckdb/node-api", "commander", "js-yaml", "yaml", "zod"];

const { dependencies } = JSON.parse(await readFile("package.json", "utf8"));

await rm("dist", { recursive: true, force: true });
await build({
  entryPoints: ["src/index.ts", "src/cli/main.ts", "src/thread.ts", "src/read/formats/xlsx/piece-thread.ts"],
  outdir: "dist",
  chunkNames: "chunks/[name]-[hash]",
  bundle: true,
  splitting: true,
  minifySyntax: true,
  minifyWhitespace: true,
  platform: "node",
  format: "esm",
  target: "node20",
  external: ["@duckdb/node-bindings", ...Object.keys(dependencies).filter((name) => !BUNDLED.includes(name))],
  banner: {
    js: 'import { createRequire as requireFrom } from "node:module"; const require = requireFrom(import.meta.url);',
  },
});
await chmod("dist/cli/main.js", 0o755);

const licences: Promise<string>[] = BUNDLED.map(async (name) => {
  const file = (await readdir(`node_modules/${name}`)).find((each) => /^licen[sc]e/i.test(each));
  return `${name}\n\n${file ? await readFile(`node_modules/${name}/${file}`, "utf8") : "MIT License"}`;
});
await writeFile("dist/THIRD_PARTY_LICENSES.txt", (await Promise.all(licences)).join("\n\n"));
await writeFile("contract.schema.json", `${JSON.stringify(contractJsonSchema(), null, 2)}\n`);
