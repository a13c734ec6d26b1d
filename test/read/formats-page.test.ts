import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { load, sql } from "../../src/index.js";
import { file, folder } from "../support/files.js";

/** Each example is an input, its contract and the table that it gives. */
const examples = ["docs/reading.md", "docs/formats.md"]
  .flatMap((page) => readFileSync(page, "utf8").split(/^## /m))
  .map((section) => [
    section.split("\n")[0],
    ...[...section.matchAll(/```\w+\n(.*?)```/gs)].map(([, block]) => block),
  ])
  .filter((parts) => parts.length > 1);

test.each(examples)("the manual's example: %s", async (_, input, contract, table) => {
  const on = folder();
  const { tables } = await load(file("c.yml", contract), file("in", input), { to: on });
  const [[name, { quarantined }]] = Object.entries(tables);
  const text = (query) => sql(`select columns(*)::varchar from ${query}`, { on });
  const expected = `read_csv('${file("table.csv", table)}', header = true)`;
  expect(quarantined).toBe(0);
  expect(await text(`(select columns(lambda c: c <> 'dq_batch') from ${name})`)).toEqual(
    await text(expected),
  );
});
