import fc from "fast-check";
import { expect, test } from "vitest";
import { findBlocks, parse, TemplateError } from "../../src/jinja/index.js";
import { randomTemplates } from "./random-templates.js";
import { failure, render } from "./support.js";

const PIECES = [
  ..."{{ }} {% %} {# #} {%- -%} {{- -}} ( ) [ ] { } , : . | ~ = == * ** - ' \" \\ 'a' 1 1.5 0x é 😀".split(
    " ",
  ),
  ..."if elif else endif for in endfor set endset macro endmacro call endcall raw endraw is not x m".split(
    " ",
  ),
  ...[" ", "\n", "\r\n"],
];

test.each([
  ["select\n{{ 1 + }}", "model.sql:2: Expected an expression, but found '}}'."],
  ["{{ [1 2] }}", "model.sql:1: Expected ',' or ']', but found '2'."],
  ["a\n{% if x %}\nb\n", "model.sql:2: This if is never closed. Add {% endif %}."],
  [
    "{% for a in b %}\n{% endif %}",
    "model.sql:2: Unexpected tag {% endif %}. The open block ends with {% endfor %}.",
  ],
  ["\r\n\r\n{{ ref('a) }}", "model.sql:3: This string is never closed. Add '."],
  ["{{ a\n\n", "model.sql:1: This {{ is never closed. Add }}."],
  ["\n{# note", "model.sql:2: This comment is never closed. Add #}."],
  [
    "{{ ref({{ a }}) }}",
    "model.sql:1: Braces inside a tag make a dict. To use a value there, write it without {{ }}.",
  ],
  ["{{ ref(‘a’) }}", 'model.sql:1: Unexpected character "‘" in a tag.'],
  ["{{ '%d' % 1e400 }}", "model.sql:1: inf has no whole part."],
  [
    "{{ '\\ud800' | urlencode }}",
    "model.sql:1: '\\ud800' holds half a character, which no address can spell.",
  ],
  ["{% break %}", "model.sql:1: {% break %} stands outside any loop."],
  ["{% include 'a.sql' %}", "model.sql:1: {% include %} is not supported. Use a macro."],
])("%j is refused with its line", async (source, message) => {
  expect(await failure(source)).toBe(message);
});

test("any text is rendered, or refused with a line that it has", async () => {
  const soup = fc.array(fc.constantFrom(...PIECES), { maxLength: 20 }).map((pieces) => pieces.join(" "));
  const damaged = fc
    .tuple(fc.constantFrom(...randomTemplates(5, 300)), fc.nat(400), fc.nat(4), fc.constantFrom(...PIECES))
    .map(([source, back, cut, piece]) => {
      const at = Math.max(source.length - (back % 80), 0);
      return source.slice(0, at) + piece + source.slice(at + cut);
    });
  const property = fc.asyncProperty(fc.oneof(soup, damaged), async (source) => {
    const attempts = [() => render(source), async () => findBlocks(source, "model.sql", ["macro"])];
    for (const attempt of attempts) {
      await attempt().catch((error) => {
        expect(error).toBeInstanceOf(TemplateError);
        expect(error.cause).toBeUndefined();
        expect(error.trace[0].line).toBeLessThanOrEqual(source.split(/\r\n?|\n/).length);
      });
    }
  });
  await fc.assert(property, { seed: 4, numRuns: 2500 });
});

test("skimming for macros finds the same bodies as parsing does", async () => {
  const bodies = randomTemplates(6, 300);
  const file = bodies
    .map((body, index) => `{% macro m${index}() %}${body}|{% endmacro %}`)
    .join("\nprose, it's\n");
  const blocks = findBlocks(file, "macros.sql", ["macro"]);
  expect(blocks.map(({ body }) => body)).toEqual(bodies.map((body) => `${body}|`));
  for (const { line, source } of blocks) expect(file.split("\n")[line - 1]).toContain(source.split("\n")[0]);
});

test("blocks in comments, raw text and strings are not blocks", () => {
  const file = `{# {% macro old() %} #}
{% raw %}{% macro shown() %}{% endraw %}
{%- test positive(model, column_name='{% endtest %}') -%}
  {{ "{% endtest %}" }}
{%- endtest %}
{% docs orders %}It's {{ one{% enddocs %}`;
  const blocks = findBlocks(file, "a.sql", ["macro", "test", "docs"]);
  expect(blocks).toMatchObject([
    { tag: "test", name: "positive", line: 3, body: '{{ "{% endtest %}" }}', bodyLine: 4 },
    { tag: "docs", name: "orders", line: 6, body: "It's {{ one" },
  ]);
});

test("a broken macro fails when it is called, at its own line", async () => {
  const macros = "{% macro good() %}ok{% endmacro %}\n{% macro bad() %}\n{{ + }}{% endmacro %}";
  expect(await render("{{ good() }}", {}, macros)).toBe("ok");
  expect(await failure("{{ bad() }}", {}, macros)).toBe(
    "macros.sql:3: Expected an expression, but found '}}'.\n  called from model.sql:1",
  );
});

test("a template may begin at any line of its file", () => {
  expect(() => parse("\n{{ }}", "schema.yml", 40)).toThrow("schema.yml:41: Expected an expression");
});
