import { spawnSync } from "node:child_process";
import { cpSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { CLI } from "../support/cli.js";
import { folder } from "../support/files.js";

// A case is a project whose expected.txt has shell commands, after "$ ", and what dbt-core 1.11.7 printed for each.
const CASES = "test/models/cases";

/** The lines that crivo shares with dbt: a project's own RESULT lines, failures, totals and the exit code. */
const compared = (output: string) =>
  output.match(/\b(RESULT .*|(Failure|Warning) in .*|Done\. PASS.*|exit \d+)$/gm) ?? [];

test.each(readdirSync(CASES))("%s gives dbt's results", (name) => {
  const cwd = folder();
  cpSync(join(CASES, name), cwd, { recursive: true });
  const steps = readFileSync(join(cwd, "expected.txt"), "utf8").split(/^\$ /m).slice(1);
  expect(steps).not.toEqual([]);
  for (const step of steps) {
    const [command, ...printed] = step.split("\n");
    const script = `dbt() { "${process.execPath}" "${CLI}" "$@"; }\n${command}\necho "exit $?"`;
    const { stdout, stderr } = spawnSync("bash", ["-c", script], { cwd, encoding: "utf8" });
    const expected = printed.some(Boolean) ? compared(printed.join("\n")) : ["exit 0"];
    expect(compared(stdout), `${command}\n${stdout}${stderr}`).toEqual(expected);
  }
});
