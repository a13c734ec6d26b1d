import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { check, infer, load, sql } from "../../src/index.js";
import { file, folder } from "../support/files.js";

/** A case is a folder with an input named `in.*`, a `contract.yml`, and an `expected.yml` of this shape. */
interface Expected {
  /** The published rows, in order: each cell as SQL prints it, with `|` between and NULL for none. */
  published?: string[];
  /** With `published`: each reason, as `LINE COLUMN.CHECK`. Default: none. */
  quarantined?: string[];
  /** With `published`: a text in every reason's message. */
  reason?: string;
  /** With `published`: the counts of fixes, where they matter. */
  fixes?: Record<string, number>;
  /** A text in the load's refusal. */
  refused?: string;
  /** Texts in the contract that `infer` drafts. The draft must also take the file with no row quarantined. */
  inferred?: string[];
}

const CASES = join(import.meta.dirname, "fixtures/cases");

for (const name of readdirSync(CASES)) {
  const at = (part: string) => join(CASES, name, part);
  const input = at(readdirSync(at(".")).find((part) => part.startsWith("in.")) as string);
  const expected: Expected = parse(readFileSync(at("expected.yml"), "utf8"));
  const { published, quarantined = [], reason = "", fixes, refused, inferred } = expected;

  if (refused) {
    test(`${name} is refused`, async () => {
      expect((await load(at("contract.yml"), input, { to: join(folder(), "out") })).error).toContain(refused);
    });
  } else if (published || !inferred) {
    test(`${name} loads`, async () => {
      const on = join(folder(), "out");
      const { error, tables } = await load(at("contract.yml"), input, { to: on, accept: true });
      expect(error).toBeUndefined();
      const [{ good, bad }] = await sql(
        `select (select list(cells) from (select concat_ws('|', *columns(*)) as cells
            from (select coalesce(columns(*)::varchar, 'NULL') from t))) as good,
          (select list((dq_line, dq_error_log)::struct(line bigint, log varchar) order by dq_line) from quarantine.t) as bad`,
        { on },
      );
      const reasons = (bad ?? []).flatMap(({ line, log }) =>
        JSON.parse(log).map((each) => ({ ...each, line })),
      );
      expect(good ?? []).toEqual(published);
      expect(
        reasons.map(({ line, column, check }) => `${line} ${column ? `${column}.` : ""}${check}`),
      ).toEqual(quarantined);
      for (const { message } of reasons) expect(message).toContain(reason);
      if (fixes) expect(tables.t.fixes).toEqual(fixes);
    });
  }

  if (inferred) {
    test(`${name} is inferred`, async () => {
      const { yaml } = await infer(input, { name: "t" });
      for (const text of inferred) expect(yaml).toContain(text);
      expect(await check(file("t.yml", yaml), input)).toMatchObject({ tables: { t: { quarantined: 0 } } });
    });
  }
}
