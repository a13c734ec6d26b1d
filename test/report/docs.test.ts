import { execFile } from "node:child_process";
import { cpSync, existsSync, readFileSync, symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { load, sendAlert } from "../../src/index.js";
import { CLI } from "../support/cli.js";
import { file, folder } from "../support/files.js";
import { webhook } from "../support/webhook.js";

const block = (page, language) => readFileSync(page, "utf8").split(`\`\`\`${language}\n`)[1].split("```")[0];

async function shell(script, cwd, env = {}) {
  const whole = `crivo() { "${process.execPath}" "${CLI}" "$@"; }\n${script}`;
  return (await promisify(execFile)("sh", ["-ec", whole], { cwd, env: { ...process.env, ...env } })).stdout;
}

test("docs/report.md's commands, program and alert are as shown", async () => {
  const [page, { url, posts }] = ["docs/report.md", await webhook()];
  const cwd = folder({ "example.mjs": block(page, "ts"), "node_modules/.keep": "" });
  symlinkSync(resolve("."), join(cwd, "node_modules/crivo"));
  await shell(`${block(page, "sh")}"${process.execPath}" example.mjs`, cwd, { WEBHOOK: url });
  expect(["report.html", "lake.html"].map((name) => existsSync(join(cwd, name)))).toEqual([true, true]);
  expect(posts[0].tables.transactions.quarantined).toBe(202);

  const contract = file("t.yml", "{ name: t, columns: { k: { type: integer } } }");
  await sendAlert(url, await load(contract, file("in.csv", `k\n${"1\n".repeat(19)}x`), { to: folder() }));
  expect(posts[1]).toEqual(JSON.parse(block(page, "json")));
});

test("the Airflow example's first day builds, and its second trips", async () => {
  const [cwd, day] = [folder(), block("docs/scheduling.md", "sh")];
  cpSync("examples/airflow/project", cwd, {
    recursive: true,
    filter: (path) => !/warehouse|target$/.test(path),
  });
  expect(await shell(day, cwd)).toContain("PASS=2 WARN=0 ERROR=0");
  expect(readFileSync(join(cwd, "report.html"), "utf8")).toContain("daily_totals");
  await expect(shell(day.replaceAll("03-02", "03-03"), cwd)).rejects.toMatchObject({
    code: 1,
    stdout: expect.stringContaining("amount.drift"),
  });
});
