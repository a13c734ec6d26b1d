import { expect, test } from "vitest";
import { build } from "../../../src/index.js";
import { messageOf, onEachEngine, project, verdicts } from "../support.js";

const [EVE, LATER] = ["timestamp '2023-12-31 23:59:59.9'", "timestamp '2024-01-07 00:00:00.1'"];
const datediff = (part: string) => `dbt.datediff("${EVE}", "${LATER}", '${part}')`;
const day = (call: string) => `dbt.cast(${call}, 'date')`;

const VALUES: [call: string, text: string][] = [
  [datediff("year"), "1"],
  [datediff("quarter"), "1"],
  [datediff("month"), "1"],
  [datediff("week"), "1"],
  [datediff("day"), "7"],
  [datediff("hour"), "145"],
  [datediff("second"), "518401"],
  [datediff("millisecond"), "518400200"],
  [day("dbt.dateadd('month', 1, dbt.date(2024, 1, 31))"), "2024-02-29"],
  [day("dbt.dateadd('quarter', '1 - 2', dbt.date(2024, 1, 31))"), "2023-10-31"],
  [day(`dbt.date_trunc('year', "${EVE}")`), "2023-01-01"],
  ["dbt.last_day(dbt.date(2024, 2, 2), 'quarter')", "2024-03-31"],
  [`dbt.split_part("'a--b--c'", "'--'", -1)`, "c"],
  [`dbt.concat([dbt.right("'abc'", 2), dbt.replace("'aa'", "'a'", "'o'")])`, "bcoo"],
  [`dbt.position("'c'", "'abc'") ~ ' + ' ~ dbt.length("'ação'")`, "7"],
  ["dbt.hash(1)", "c4ca4238a0b923820dcc509a6f75849b"],
  [`dbt.string_literal(dbt.escape_single_quotes("it's"))`, "it's"],
  ["dbt.cast_bool_to_text('1 = 2')", "false"],
  ["dbt.safe_cast('1.5', dbt.type_numeric())", "1.500000"],
  [
    "'array_to_string(' ~ dbt.array_append(dbt.array_concat(dbt.array_construct(), dbt.array_construct([1, 2])), 3) ~ \", '')\"",
    "123",
  ],
  [
    `'select ' ~ dbt.listagg('generated_number::text', "'|'", 'order by generated_number desc', 2) ~ ' from (' ~ dbt.generate_series(5) ~ ') s'`,
    "5|4",
  ],
  [
    "'select count(*) from (' ~ dbt.date_spine('day', dbt.date(2024, 2, 1), dbt.date(2024, 3, 1)) ~ ') s'",
    "29",
  ],
  ["dbt.get_columns_in_query('select 1 as a, 2 as b') | length", "2"],
];

onEachEngine((engine) => {
  test("the cross-database macros give the same values", async () => {
    const columns = VALUES.map(([call], index) => `cast(({{ ${call} }}) as text) as c${index}`);
    const { projectDir, query } = await project(engine, {
      "models/all_macros.sql": `select ${columns.join(",\n")}`,
    });
    expect(messageOf(await build({ projectDir }), "all_macros")).not.toMatch(/error/i);
    const [row] = await query("select * from dw.all_macros");
    expect(VALUES.map(([call], index) => [call, row[`c${index}`]])).toEqual(VALUES);
  });

  test("a macro queries the database, and an error names the user's line", async () => {
    const { projectDir, query } = await project(engine, {
      "models/asks.sql": `{% call statement('top', fetch_result=true) %}select 1.50 as n, date '2024-02-29'{% endcall %}
        {% set row = load_result('top')['data'][0] if execute else [] %}
        select '{{ row | join(" ") }} {{ run_query('select 2')[0][0] if execute }}' as answer`,
      "models/broken.sql": "select 1\n{% do run_query('select * from nowhere') %}",
    });
    expect(messageOf(await build({ projectDir }), "broken")).toMatch(/^\S*models\/broken\.sql:2: .*nowhere/);
    expect(await query("select * from dw.asks")).toEqual([{ answer: "1.50 2024-02-29 2" }]);
  });

  test("column_type takes any name of a type, and fails for what is absent", async () => {
    const typed = (name: string, column: string, type: string, config = {}) => ({
      column_type: { name, config, arguments: { column_name: column, type } },
    });
    const tests = [
      typed("alias", "ID", "int4"),
      typed("any_size", "amount", "numeric"),
      typed("same_size", "amount", "DECIMAL(9, 2)"),
      typed("filtered", "id", "integer", { where: "id > 0" }),
      typed("other_size", "amount", "decimal(9,3)"),
      typed("other_type", "id", "text"),
      typed("no_column", "it's", "text"),
      {
        accepted_values: {
          name: "quotes",
          arguments: { column_name: "city", values: ["d'Oeste", "d''Ávila"] },
        },
      },
    ];
    const { projectDir } = await project(engine, {
      "models/orders.sql":
        "select 1 as id, 1::decimal(9,2) as amount, unnest(array['d''Oeste', 'd''Ávila']) as city",
      "models/schema.yml": JSON.stringify({
        models: [{ name: "orders", data_tests: tests }],
        sources: [
          { name: "raw", tables: [{ name: "gone", data_tests: [typed("no_table", "id", "integer")] }] },
        ],
      }),
    });
    expect(verdicts(await build({ projectDir }))).toEqual({
      ...{
        orders: "success",
        alias: "pass",
        any_size: "pass",
        same_size: "pass",
        filtered: "pass",
        quotes: "pass",
      },
      ...{ other_size: "fail 1", other_type: "fail 1", no_column: "fail 1", no_table: "fail 1" },
    });
  });

  test("render and var count against the limits of the template that calls them", async () => {
    const { projectDir } = await project(engine, {
      "dbt_project.yml": `vars: { again: "{{ var('again') }}" }`,
      "models/endless.sql": "select {{ var('again') if execute }}",
    });
    expect(messageOf(await build({ projectDir }), "endless")).toContain("more than 150 levels deep");
  });
});
