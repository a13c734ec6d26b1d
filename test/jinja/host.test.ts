import { expect, test } from "vitest";
import {
  define,
  fromJs,
  LimitedRun,
  Module,
  parse,
  returnFromMacro,
  toJs,
  type Value,
} from "../../src/jinja/index.js";
import { failure, render } from "./support.js";

const query = define("query", ["sql"], async (sql) =>
  sql === "bad" ? Promise.reject(new Error("No such table.")) : [1, 2],
);
const host = { return: returnFromMacro, query };

test("a render is synchronous until a function returns a promise", async () => {
  const globals = (name: string) => (name === "query" ? query : undefined);
  expect(parse("{{ 1 + 1 }}", "a.sql").render(globals)).toBe("2");
  expect(
    await parse("{% for n in query('a') %}{{ query('b')[n - 1] }}{% endfor %}", "a.sql").render(globals),
  ).toBe("12");
});

test("return gives a value and discards the text", async () => {
  const macros =
    "{% macro pair() %}text{% for n in query('a') %}{{ return([n, none]) }}{% endfor %}{% endmacro %}";
  expect(await render("{{ pair() + [3] }}", host, macros)).toBe("[1, None, 3]");
  expect(await failure("\n{{ return(1) }}", host)).toBe("model.sql:2: return() stands outside any macro.");
});

test("return in the body of a call leaves the macro that it is written in", async () => {
  const macros = `{% macro wrap() %}<{{ caller() }}>{% endmacro %}
    {% macro outer() %}{% call wrap() %}{{ return(7) }}{% endcall %}{{ return(8) }}{% endmacro %}`;
  expect(await render("{{ outer() }}", host, macros)).toBe("7");
});

test("an error names its place and each caller, and keeps its cause", async () => {
  const macros =
    "{% macro inner() %}\n{{ query('bad') }}{% endmacro %}\n{% macro outer() %}\n\n{{ inner() }}{% endmacro %}";
  const error = await render("select\n{{ outer() }}", host, macros).catch((thrown) => thrown);
  expect(error.message).toBe(
    "macros.sql:2: No such table.\n  called from macros.sql:5 (macro outer)\n  called from model.sql:2",
  );
  expect(error.cause).toEqual(new Error("No such table."));
});

test.each([
  ["{{ nope() }}", "'nope' is undefined."],
  ["{{ nope.a }}", "'nope' is undefined."],
  ["{{ 1 + 'a' }}", "Cannot apply + to int and str."],
  ["{{ 1 | wordwrap }}", "There is no filter named 'wordwrap'."],
  ["{{ query() }}", "query() needs the argument 'sql'."],
  ["{{ query(1, 2) }}", "query() takes at most 1 argument, but got 2."],
  ["{{ query(1, sql=2) }}", "query() got an unknown or repeated argument 'sql'."],
])("%s says what is wrong", async (source, reason) => {
  expect(await failure(source, host)).toBe(`model.sql:1: ${reason}`);
});

test("what a host's object lacks can be tested for, but not printed", async () => {
  const values = { column: new Module("Column", { name: "id" }), settings: fromJs({}) };
  expect(
    await render("{{ column.size is defined }} {{ column.size | default(1) }}{{ settings.size }}", values),
  ).toBe("False 1");
  expect(await failure("{{ column.size }}", values)).toBe("model.sql:1: The Column has no attribute 'size'.");
});

test("a lenient run passes over what is undefined", async () => {
  expect(await render("a{{ nope.b[0](1)[1:].c }}", {}, "", new LimitedRun({ lenient: true }))).toBe("a");
});

test("a lone expression keeps its value", () => {
  const none = () => undefined;
  expect(toJs(parse("{{ {'a': (1, 2.5)} }}", "a.yml").renderNative(none) as Value)).toEqual({
    a: [1, 2.5],
  });
  expect(parse("{{ '5432' | int }}", "a.yml").renderNative(none)).toBe(5432);
  expect(parse("{{ 1 }}{{ 2 }}", "a.yml").renderNative(none)).toBe("12");
});
