import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { LIMITS } from "../../src/jinja/index.js";
import { grouped } from "../../src/text.js";
import { failure, render } from "./support.js";

const page = readFileSync("docs/jinja.md", "utf8");

test("the example renders as shown", async () => {
  const [template, sql] = [...page.matchAll(/```sql\n(.*?)\n```/gs)].map(([, code]) => code);
  expect(await render(template)).toBe(sql);
});

test("each filter that is listed exists, and each limit is stated", async () => {
  const filters = /^### Filters\n[^#]*/m.exec(page)?.[0].match(/(?<=`)\w+(?=`)/g) ?? [];
  expect(filters.length).toBeGreaterThan(40);
  for (const name of filters) expect(await failure(`{{ 'a' | ${name} }}`)).not.toContain("no filter");
  for (const limit of Object.values(LIMITS)) expect(page).toContain(`| ${grouped(limit)} `);
});
