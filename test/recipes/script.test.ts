import fc from "fast-check";
import { expect, test } from "vitest";
import { stepOf } from "../../src/recipes/steps.js";
import { splitScript } from "../../src/sql/script.js";

const textsOf = (script: string) =>
  splitScript(script, "r.sql").map(({ tokens }) => tokens.map(({ lead, text }) => lead + text).join(""));
const step = (script: string) => splitScript(script, "r.sql").map(stepOf)[0];

test("a script splits into the statements that it was joined from, whatever their quotes and comments hold", () => {
  const tricky = [
    "'a;''b'",
    "E'\\';'",
    '"x;""y"',
    "$$;'$$",
    "$t$;$$;$t$",
    "/* ; /* ' */ ; */",
    "-- ;'\n",
    "'C:\\'",
    "a.b",
    "1.5e3",
    "ação",
  ];
  const statement = fc.array(fc.constantFrom(...tricky)).map((pieces) => `select ${pieces.join(" ")} x`);
  fc.assert(
    fc.property(
      fc.array(statement),
      fc.constantFrom(";", ";\r\n", " ; -- ;\n;\n\\echo it's\n"),
      (statements, between) => {
        expect(textsOf(statements.join(between))).toEqual(statements);
      },
    ),
    { seed: 1 },
  );
});

test.each([
  ["select 1;\n\nselect 'open", "r.sql:3: this ' is never closed."],
  ["/* a /* b */", "r.sql:1: this /* is never closed."],
  ["\\i other.sql", "r.sql:1: \\i is a command of psql, not SQL."],
  ["alter table a rename to sales", 'cannot run "alter table a rename to sales"'],
  ["select * into b from a", "cannot run"],
  ["create table b () inherits (sales)", "cannot run"],
  ["do $$ begin delete from sales; end $$", "cannot run"],
  ["drop schema public cascade", "cannot run"],
  ["set search_path = other", "cannot run"],
  ["copy sales from 'x.csv'", "cannot run"],
  ["rollback", "cannot run"],
  ["create table db.main.t as select 1", "as NAME or SCHEMA.NAME"],
])("%j is refused", (script, message) => {
  expect(() => step(script)).toThrow(message);
});

test.each([
  ['UPDATE ONLY Gold."Big T" SET a = 1', [{ schema: "gold", name: "Big T" }]],
  ["insert into a select 1 on conflict (k) do update set n = 2", [{ name: "a" }]],
  ["merge into a using b on true when matched then update set n = 1", [{ name: "a" }]],
  ["create table c as with d as (delete from a returning *) select * from d", [{ name: "a" }]],
  ["create unique index concurrently if not exists i on a (n)", [{ name: "a" }]],
  ["comment on column a.n is 'delete from b'", [{ name: "a" }]],
  ["select last_update, 'update a' from a for update", []],
])("%j changes %j", (script, changes) => {
  expect(step(script)?.changes).toEqual(changes);
});
