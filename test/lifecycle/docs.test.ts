import { expect, test } from "vitest";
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
