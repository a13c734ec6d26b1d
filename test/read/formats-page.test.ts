import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { load } from "../../src/index.js";
import { file, folder } from "../support/files.js";

/** Each example is an input, its contract and the table that it gives. */
const examples = readFileSync("docs/formats.md", "utf8")
  .split(/^## /m)
  .map((section) => [
    section.split("\n")[0],
    ...[...section.matchAll(/```\w+\n(.*?)```/gs)].map(([, block]) => block),
  ])
  .filter((parts) => parts.length > 1);

test.each(examples)("the manual's example: %s", async (_, input, contract, table) => {
  const to = folder();
  const { tables } = await load(file("c.yml", contract), file("in", input), { to, format: "csv" });
  const [name] = Object.keys(tables);
  expect(tables[name].quarantined).toBe(0);
  expect(readFileSync(join(to, `${name}.csv`), "utf8")).toBe(table);
});
