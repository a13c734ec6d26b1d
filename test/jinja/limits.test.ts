import { describe, expect, test } from "vitest";
import { fromJs, LIMITS, LimitedRun, Module, toJs } from "../../src/jinja/index.js";
import { failure, render } from "./support.js";

describe("the sandbox", () => {
  const values = { host: new Module("host", { name: "a" }), data: fromJs({ a: 1 }), call: () => null };
  const owners = [
    "''",
    "[]",
    "{}",
    "(1,)",
    "1",
    "1.5",
    "none",
    "range",
    "range(1)",
    "namespace()",
    ...Object.keys(values),
  ];
  const properties = [
    "constructor",
    "__proto__",
    "prototype",
    "toString",
    "length",
    "call",
    "typeName",
    "members",
    "slots",
  ];

  test("no property of JavaScript is visible, by any way of naming it", async () => {
    for (const owner of owners) {
      for (const name of properties) {
        const ways = [
          `(${owner}).${name}`,
          `(${owner})['${name}']`,
          `(${owner})|attr('${name}')`,
          `[${owner}]|map(attribute='${name}')|first`,
        ];
        expect(
          await render(ways.map((way) => `{{ (${way}) is defined }}`).join(""), values),
          `${owner} ${name}`,
        ).toBe("False".repeat(4));
      }
    }
  });

  test("nor as a name, a filter, a test or a field of a format", async () => {
    expect(
      await render("{{ process }}{{ globalThis }}{{ constructor }}{{ '{0.constructor}'.format('') }}"),
    ).toBe("");
    expect(await failure("{{ 1 | constructor }}")).toContain("There is no filter named 'constructor'.");
    expect(await failure("{{ 1 is toString }}")).toContain("There is no test named 'toString'.");
  });

  test("only a namespace takes attributes, and __proto__ is a key like any other", async () => {
    expect(await failure("{% set host.name = 1 %}", values)).toContain(
      "Setting an attribute needs a namespace(), not host.",
    );
    await render("{% do data.update({'__proto__': {'leak': 1}}) %}", values);
    expect(Object.keys(toJs(values.data) as object)).toEqual(["a", "__proto__"]);
    expect(Object.getPrototypeOf(toJs(values.data))).toBe(Object.prototype);
  });
});

describe("the limits", () => {
  const doubled = (start: string, step: string) =>
    `{% set ns = namespace(a=${start}, b=${start}) %}{% for _ in range(64) %}{% set ns.a, ns.b = ${step}, ${step.replaceAll("ns.a", "ns.b")} %}{% endfor %}`;
  const shared = doubled("'x' * 1000", "[ns.a, ns.a]");

  test.each([
    [
      "hoarded text",
      "{% set all = [] %}{% for a in range(999) %}{% do all.append('x' * 9999999) %}{% endfor %}",
      "10,000,000 steps",
    ],
    ["recursion", "{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}", "more than 150 levels deep"],
    [
      "a recursive loop",
      "{% for a in [1] recursive %}{{ loop([1]) }}{% endfor %}",
      "more than 150 levels deep",
    ],
    [
      "output",
      "{% set a = 'x' * 9999999 %}{% for b in range(9) %}{{ a }}{% endfor %}",
      "32,000,000 characters",
    ],
    ["doubled text", doubled("'x'", "ns.a ~ ns.a"), "32,000,000 characters"],
    ["a doubled list", doubled("[1]", "ns.a + ns.a"), "1,000,000 items"],
    ["a squared number", doubled("3", "ns.a * ns.a"), "4,300 digits"],
    ["printing shared lists", `${shared}{{ ns.a }}`, "32,000,000 characters"],
    ["comparing shared lists", `${shared}{{ ns.a == ns.b }}`, "32,000,000 characters"],
    ["a list within itself", "{% set a = [] %}{% do a.append(a) %}{{ a }}", "nests too deeply"],
    ["a range", "{{ range(10 ** 12) }}", "1,000,000 items"],
    ["a power", "{{ 9 ** (9 ** 9) }}", "4,300 digits"],
    ["a width", "{{ '%9999999999d' % 1 }}", "32,000,000 characters"],
    ["a replacement", "{{ ('x' * 9999).replace('x', 'y' * 9999) }}", "32,000,000 characters"],
    ["brackets", `{{ ${"(".repeat(5000)} }}`, "nests more than 100 levels deep"],
    ["blocks", "{% if 1 %}".repeat(5000), "nests more than 100 levels deep"],
    ["a chain of operators", `{{ 1${" + 1".repeat(100_000)} }}`, "nests too deeply"],
  ])("stop %s", async (_, source, reason) => {
    const message = await failure(source);
    expect(message).toMatch(/^model\.sql:1: /);
    expect(message).toContain(reason);
    expect(message.split("\n").length).toBeLessThan(12);
  });

  test("stop nested loops", async () => {
    const nearlySpent = new LimitedRun();
    nearlySpent.spend(LIMITS.steps - 100_000);
    const source = "{% set all = range(999) %}{% for a in all %}{% for b in all %}{% endfor %}{% endfor %}";
    expect(await failure(source, {}, "", nearlySpent)).toContain("10,000,000 steps");
  });

  test("stop recursion that awaits", async () => {
    const macros = "{% macro m() %}{{ wait() }}{{ m() }}{% endmacro %}";
    expect(await failure("{{ m() }}", { wait: async () => "" }, macros)).toContain(
      "more than 150 levels deep",
    );
  });

  test("leave room for large, honest work", async () => {
    const source = `{% set ns = namespace(sql='', seen=[]) %}{% set names = range(50000) | map('string') | list %}
      {%- for name in names %}{% set ns.sql = ns.sql ~ 'sum(c' ~ name ~ '), ' %}{% do ns.seen.append(names | length) %}{% endfor -%}
      {{ ns.sql | length }} {{ ns.seen | length }}`;
    expect(await render(source)).toBe("638890 50000");
  });
});
