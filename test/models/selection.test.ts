import { writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { UsageError } from "../../src/errors.js";
import { build, ls, type ProjectOptions } from "../../src/index.js";
import { RESOURCE_TYPES } from "../../src/models/node.js";
import { readProject } from "../../src/models/project/project.js";
import { selectNodes } from "../../src/models/selection/select.js";
import { offline } from "./support.js";

const files = {
  "dbt_project.yml": "models: { shop: { staging: { +tags: early }, marts: { materialized: table } } }",
  "seeds/people.csv": "id\n1\n",
  "models/staging/stg_people.sql": "select * from {{ ref('people') }}",
  "models/staging/stg_sales.sql": "select * from {{ source('pos', 'sales') }}",
  "models/marts/sales.sql":
    "{{ config(tags=['daily'], meta={'owner': 'ana'}) }} select * from {{ ref('stg_sales') }}",
  "models/marts/deep/revenue.sql": "select * from {{ ref('sales') }}, {{ ref('stg_people') }}",
  "models/schema.yml": `
sources: [{ name: pos, tables: [{ name: sales }] }]
exposures: [{ name: board, type: dashboard, depends_on: ["ref('revenue')"] }]
models:
  - name: sales
    columns:
      - name: id
        tags: [key]
        data_tests:
          - unique: { name: one }
          - relationships: { name: to_people, to: "ref('stg_people')", field: id }
          - relationships: { name: to_parent, to: "ref('stg_sales')", field: id }`,
  "tests/sane.sql": "select 1 from {{ ref('revenue') }} where false",
  "selectors.yml": `
selectors:
  - { name: upstream, definition: { method: fqn, value: sales, parents: true, parents_depth: 1, indirect_selection: empty } }
  - name: late
    definition: { union: [{ method: selector, value: upstream }, people, { exclude: ["tag:early"] }] }`,
};

async function names(options: ProjectOptions, projectDir = offline(files)) {
  const nodes = await ls({ projectDir, ...options });
  return nodes
    .map((node) => (node.source_name ? "source" : node.name))
    .sort()
    .join(" ");
}

test.each([
  ["sales", "one sales to_parent to_people"],
  ["1+revenue", "one revenue sales sane stg_people to_parent to_people"],
  ["stg_sales+1", "one sales stg_sales to_parent to_people"],
  ["sales,stg_people", "to_people"],
  ["people tag:key", "one people to_parent to_people"],
  ["marts.deep", "revenue sane"],
  ["deep", ""],
  ["stg_*", ""],
  ["*_people", "stg_people to_people"],
  ["models/*/stg_s*.sql", "stg_sales to_parent"],
  ["path:models/*.sql", ""],
  ["revenue.sql", "revenue sane"],
  ["source:pos", "source"],
  ["source:shop.pos.sa*+1", "source stg_sales to_parent"],
  ["1+exposure:board", "board revenue sane"],
  ["config.meta.owner:ana,resource_type:model", "one sales to_parent to_people"],
  ["test_name:rel*", "to_parent to_people"],
  ["test_type:singular", "sane"],
])("--select %s", async (select, expected) => {
  expect(await names({ select: [select] })).toBe(expected);
});

test.each([
  ["cautious", ["sales"], "one sales"],
  ["cautious", ["sales", "stg_people"], "one sales stg_people to_people"],
  ["buildable", ["sales"], "one sales to_parent"],
  ["empty", ["sales"], "sales"],
  ["empty", ["stg_people+1"], "revenue stg_people to_people"],
] as const)("%s selection of %s", async (indirectSelection, select, expected) => {
  expect(await names({ select, indirectSelection })).toBe(expected);
});

test("@ takes the ancestors of descendants", async () => {
  expect(await names({ select: ["@sales"], resourceType: ["model", "seed"] })).toBe(
    "people revenue sales stg_people stg_sales",
  );
});

test("--exclude expands under the same mode", async () => {
  const options = { select: ["tag:key"], exclude: ["stg_people"] };
  expect(await names(options)).toBe("one to_parent");
  expect(await names({ ...options, indirectSelection: "cautious" })).toBe("one to_parent to_people");
});

test("selectors.yml", async () => {
  expect(await names({ selector: "late" })).toBe("people sales");
  await expect(names({ selector: "none" })).rejects.toThrow(
    'no selector "none". Those that can be used: "upstream", "late"',
  );
});

test("an unknown method is refused", async () => {
  await expect(names({ select: ["tga:x"] })).rejects.toThrow('"tga" is not a selector method');
});

const PIECES = [
  ..."+ + @ : , . / * ** ? [ ] [! - ! ^ \\ ( { | $ 0 2 99999999999999999999 ã 😀 __proto__ constructor".split(
    " ",
  ),
  ..."fqn: tag: path: file: source: config. version: test_type: state: sales stg_ models shop .sql".split(
    " ",
  ),
  " ",
];

test("any selector selects, or is refused with its cause", async () => {
  const project = await readProject("list", { projectDir: offline(files) });
  const selected = (select: string[], exclude: string[] = []) =>
    selectNodes(project, { select, exclude }, RESOURCE_TYPES);
  const selector = fc
    .array(fc.constantFrom(...PIECES), { minLength: 1, maxLength: 6 })
    .map((each) => each.join(""));
  const property = fc.property(selector, (text) => {
    try {
      expect(selected([text, text])).toEqual(selected([text]));
      expect(selected([text], [text])).toEqual([]);
    } catch (error) {
      if (!(error instanceof UsageError)) throw error;
      expect(error.message).toMatch(/selector|is not a/);
    }
  });
  fc.assert(property, { seed: 3, numRuns: 1500 });
});

test("any definition in selectors.yml selects, or is refused with its cause", async () => {
  const projectDir = offline(files);
  const project = await readProject("list", { projectDir });
  const keys = "union intersection exclude method value parents children_depth indirect_selection tag".split(
    " ",
  );
  const { definition } = fc.letrec((tie) => ({
    definition: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom("sales", "+sales", "fqn", "selector", "s", "empty", "", true, null, -1),
      fc.array(tie("definition"), { maxLength: 3 }),
      fc.dictionary(fc.constantFrom(...keys), tie("definition"), { maxKeys: 3 }),
    ),
  }));
  const property = fc.property(definition, (given) => {
    writeFileSync(
      join(projectDir, "selectors.yml"),
      JSON.stringify({ selectors: [{ name: "s", definition: given }] }),
    );
    try {
      expect(project.graph.nodes).toEqual(
        expect.arrayContaining(selectNodes(project, { selector: "s" }, RESOURCE_TYPES)),
      );
    } catch (error) {
      if (!(error instanceof UsageError)) throw error;
      expect(error.message).toMatch(/^selectors\.yml: |is not a |is one of /);
    }
  });
  fc.assert(property, { seed: 3, numRuns: 300 });
});

test("state: and result: compare with an earlier run", async () => {
  const projectDir = offline({
    ...files,
    "macros/m.sql": "{% macro m() %}1{% endmacro %}",
    "models/calls.sql": "select {{ m() }} as a",
  });
  const state = join(projectDir, "before");
  await build({ projectDir, targetPath: state });
  expect(await names({ select: ["state:modified"], state }, projectDir)).toBe("");
  writeFileSync(join(projectDir, "macros/m.sql"), "{% macro m() %}2{% endmacro %}");
  writeFileSync(join(projectDir, "seeds/people.csv"), "id\n2\n");
  writeFileSync(join(projectDir, "models/fresh.sql"), "select 1");
  expect(await names({ select: ["state:modified"], state }, projectDir)).toBe("calls fresh people");
  expect(await names({ select: ["state:new"], state }, projectDir)).toBe("fresh");
  expect(await names({ select: ["result:error"], state }, projectDir)).toBe("stg_sales to_parent");
});
