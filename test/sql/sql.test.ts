import fc from "fast-check";
import { expect, test } from "vitest";
import { withWorkspace } from "../../src/runtime/workspace.js";
import { duckdbDialect } from "../../src/sql/duckdb-dialect.js";
import { id, sql } from "../../src/sql/sql.js";

const run = (query) => withWorkspace({}, ({ duckdb }) => duckdb.query(query));

test("any text is a value or a name, never SQL", async () => {
  const unit = fc.constantFrom("'", '"', "\\", ";", "--", ".", "é", "a", "$$");
  const texts = fc.sample(fc.string({ unit, minLength: 1 }), { seed: 1, numRuns: 100 });
  const { columns, rows } = await run(sql`select ${texts.map((text) => sql`${`${text}\0`} as ${id(text)}`)}`);
  expect(columns.map(({ name }) => name)).toEqual(texts);
  expect(rows[0]).toEqual(texts.map((text) => `${text}\0`));
});

test("a pattern run as a glob matches what the regular expression does", async () => {
  const step = fc.constantFrom(
    "\\d",
    "\\d{2}",
    "[A-Z]",
    "[A-Z0-9]{2}",
    "-",
    "_",
    "a",
    "a?",
    "\\w",
    ".",
    "\\$",
  );
  const patterns = fc.sample(fc.array(step, { minLength: 1, maxLength: 2 }), { seed: 2, numRuns: 80 });
  const texts = fc.sample(fc.string({ unit: fc.constantFrom(..."aA1-_é$\n"), maxLength: 3 }), {
    seed: 3,
    numRuns: 500,
  });
  const differing = patterns
    .flatMap((steps) => [steps.join(""), `^${steps.join("")}$`])
    .map(
      (pattern) =>
        sql`count_if(${duckdbDialect.matches(sql`t`, pattern)} <> regexp_full_match(t, ${pattern}))`,
    );
  const { rows } = await run(sql`select ${differing} from unnest([${texts}]) as texts(t)`);
  expect(new Set(rows[0])).toEqual(new Set([0]));
});
