import { chmod, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { type BuildOptions, build } from "rolldown";
import { contractJsonSchema } from "../src/contract/shape.js";
import { chunkOf } from "./chunks.js";

/** Every run loads these, and each is many small files. Bundled, they start several times faster. */
const BUNDLED = ["@duckdb/node-api", "commander", "js-yaml", "yaml", "zod"];

const { dependencies } = JSON.parse(await readFile("package.json", "utf8"));
const external: string[] = Object.keys(dependencies).filter((name) => !BUNDLED.includes(name));

const shared = {
  platform: "node",
  transform: { target: "node20" },
  external: (id) => external.some((name) => id === name || id.startsWith(`${name}/`)),
  preserveEntrySignatures: "allow-extension",
  checks: { ineffectiveDynamicImport: false, pluginTimings: false },
  output: {
    dir: "dist",
    chunkFileNames: "chunks/[name]-[hash].js",
    // Functions keep their names, for the stack that CRIVO_DEBUG shows.
    minify: { compress: true, mangle: { toplevel: false } },
  },
} satisfies BuildOptions;

await rm("dist", { recursive: true, force: true });
await build({
  ...shared,
  input: { index: "src/index.ts", "cli/main": "src/cli/main.ts" },
  output: {
    ...shared.output,
    codeSplitting: {
      includeDependenciesRecursively: false,
      groups: [{ debugName: "paths", name: chunkOf }],
    },
  },
});
// Apart, so that a thread loads only the code that it runs. Its start and its garbage collections both cost by that.
await build({ ...shared, input: "src/thread.ts", treeshake: { moduleSideEffects: false } });
await chmod("dist/cli/main.js", 0o755);

const licences: Promise<string>[] = BUNDLED.map(async (name) => {
  const file = (await readdir(`node_modules/${name}`)).find((each) => /^licen[sc]e/i.test(each));
  return `${name}\n\n${file ? await readFile(`node_modules/${name}/${file}`, "utf8") : "MIT License"}`;
});
await writeFile("dist/THIRD_PARTY_LICENSES.txt", (await Promise.all(licences)).join("\n\n"));
await writeFile("contract.schema.json", `${JSON.stringify(contractJsonSchema(), null, 2)}\n`);
