import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { writeTransactions } from "../../src/demo/transactions.js";
import { CLI } from "../support/cli.js";
import { folder } from "../support/files.js";

const block = (page, language) =>
  readFileSync(`docs/${page}.md`, "utf8").split(`\`\`\`${language}\n`)[1].split("```")[0];
const shell = (script, cwd) =>
  execFileSync("sh", ["-ec", `crivo() { "$NODE" "$CLI" "$@"; }\n${script}`], {
    cwd,
    encoding: "utf8",
    env: { ...process.env, NODE: process.execPath, CLI },
  });

test("the example of docs/infer.md", () => {
  const cwd = folder({ "vendas_2026-02.csv": block("infer", "csv") });
  shell(block("infer", "sh"), cwd);
  expect(readFileSync(join(cwd, "vendas.yml"), "utf8")).toBe(block("infer", "yaml"));
});

test("the examples of docs/quarantine.md", async () => {
  const cwd = folder({
    "transactions.yml": readFileSync("packs/transactions/transactions.yml"),
    "example.mjs": block("quarantine", "ts").replace(
      '"crivo"',
      `"${pathToFileURL(resolve("dist/index.js"))}"`,
    ),
  });
  await writeTransactions(join(cwd, "sales.csv"), { rows: 500, dirty: 0.05 });
  const output = shell(`${block("quarantine", "sh")}"$NODE" example.mjs`, cwd);
  const [, left] = /[1-9]\d* rows discarded, (\d+) left/.exec(output) ?? [];
  expect(output).toMatch(new RegExp(`Dry run: nothing was changed.*\n${left} 0\n$`, "s"));
});
