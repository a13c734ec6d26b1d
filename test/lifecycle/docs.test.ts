import { join } from "node:path";
import { expect, test } from "vitest";
import { load, sql } from "../../src/index.js";
import { blocks, shell } from "../support/docs.js";
import { folder } from "../support/files.js";

test("the month of docs/operations.md", { timeout: 120_000 }, () => {
  const page = "docs/operations.md";
  const output = shell(blocks(page, "sh").join(""), folder({ "customers.yml": blocks(page, "yaml")[0] }));
  for (const shown of blocks(page, "text")) expect(output).toContain(shown);
  expect(output).toMatch(
    /erased .*replayed .*published .*day15.csv.*undone .*withdrawn .*day08.csv.*published .*day01/s,
  );
});

test("the commands of docs/lifecycle.md", { timeout: 120_000 }, async () => {
  const cwd = folder();
  const to = join(cwd, "warehouse");
  const emails = [{ email: "eva@example.com" }, { email: "rui@example.com" }];
  await load({ name: "products", columns: { id: { type: "integer" } } }, [{ id: 1 }], { to });
  await load({ name: "customers", columns: { email: { type: "text" } } }, emails, { to });
  shell(blocks("docs/lifecycle.md", "sh").join(""), cwd);
  expect(await sql("select id from products", { on: to })).toEqual([]);
  expect(await sql("select email from customers", { on: to })).toEqual(emails.slice(1));
});
