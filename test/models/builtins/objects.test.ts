import { expect, test } from "vitest";
import type { Value } from "../../../src/jinja/index.js";
import {
  builtinGlobals,
  DateTime,
  newRun,
  Relation,
  ResultTable,
} from "../../../src/models/builtins/index.js";
import { failure, render } from "../../jinja/support.js";

const globals = Object.fromEntries(builtinGlobals({ warn: () => {} }));

function print(expression: string, values: Record<string, Value> = {}, run = newRun()) {
  return render(`{{ ${expression} }}`, { ...globals, ...values }, "", run);
}

// What dbt 1.11 printed for each.
test.each([
  ["modules.re.sub('[ -]+', '_', 'a b--c')", "a_b_c"],
  ["modules.re.sub('(?P<a>\\\\w+)@(\\\\w+)', '\\\\2:\\\\g<a>', 'joão@sé x')", "sé:joão x"],
  ["modules.re.sub('\\\\bs', '$&', 'são ãs s', count=2)", "$&ão ãs $&"],
  ["modules.re.sub('A', 'x', 'aA', 0, modules.re.I)", "xx"],
  ["modules.re.sub('x*', '-', 'abxd')", "-a-b--d-"],
  ["modules.re.subn('[^\\\\W_]', '', 'é_1.')", "('_.', 2)"],
  ["modules.re.findall('(\\\\d+)-(\\\\d+)?', '1-2 3-')", "[('1', '2'), ('3', '')]"],
  ["modules.re.findall('(?m)^a.$', 'ab\\nac\\nad\\n')", "['ab', 'ac', 'ad']"],
  ["modules.re.findall('[]a\\\\-]{,2}}|\\\\_', 'a]} _')", "['a]}', '_']"],
  ["modules.re.split('(,)\\\\s*', 'a, b,c', 1)", "['a', ',', 'b,c']"],
  ["modules.re.match('b', 'ab')", "None"],
  ["modules.re.search('b$', '😀b\\n').span()", "(1, 2)"],
  ["modules.re.fullmatch('a|ab', 'ab').group()", "ab"],
  [
    "modules.re.compile('(?P<y>\\\\d{4}) # year\\n -(\\\\d\\\\d)', modules.re.X).match('2024-05').groupdict()",
    "{'y': '2024'}",
  ],
  ["modules.re.escape('a.b c_d')", "a\\.b\\ c_d"],
  ["modules.datetime.date(2024, 1, 31) + modules.datetime.timedelta(days=30)", "2024-03-01"],
  [
    "[modules.datetime.date(2024, 3, 1), modules.datetime.datetime(2024, 3, 1, 0, 0, 5)]",
    "[datetime.date(2024, 3, 1), datetime.datetime(2024, 3, 1, 0, 0, 5)]",
  ],
  ["modules.datetime.date(2024, 3, 1) - modules.datetime.date(2025, 3, 1)", "-365 days, 0:00:00"],
  ["modules.datetime.date(2024, 3, 1) < modules.datetime.date(2024, 12, 1)", "True"],
  [
    "modules.datetime.date(2021, 1, 3).strftime('%a %A %b %B %-d %e %j %U %W %G-%V %u %w %y %%')",
    "Sun Sunday Jan January 3  3 003 01 00 2020-53 7 0 21 %",
  ],
  ["modules.datetime.datetime(2024, 3, 1, 13, 5, 0, 42).isoformat()", "2024-03-01T13:05:00.000042"],
  [
    "modules.datetime.datetime(2024, 3, 31, 13).replace(day=1, hour=0).strftime('%F %I:%M %p')",
    "2024-03-01 12:00 AM",
  ],
  [
    "modules.datetime.datetime.strptime('5 mar 24 1:02PM -0300', '%d %b %y %I:%M%p %z')",
    "2024-03-05 13:02:00-03:00",
  ],
  ["modules.datetime.datetime.fromisoformat('2024-03-01 10:00:00+02:00').timestamp()", "1709280000.0"],
  [
    "modules.datetime.datetime(2018, 1, 1, tzinfo=modules.pytz.utc).astimezone(modules.pytz.timezone('America/Sao_Paulo'))",
    "2017-12-31 22:00:00-02:00",
  ],
  [
    "(modules.datetime.timedelta(hours=-1.5) * 3, modules.datetime.timedelta(weeks=1).total_seconds())",
    "(datetime.timedelta(days=-1, seconds=70200), 604800.0)",
  ],
  ["modules.datetime.timedelta(minutes=-1, microseconds=5)", "-1 day, 23:59:00.000005"],
  ["'{:%Y%m}'.format(modules.datetime.date(2024, 3, 1))", "202403"],
  ["modules.itertools.product([1, 2], 'ab') | list", "[(1, 'a'), (1, 'b'), (2, 'a'), (2, 'b')]"],
  ["modules.itertools.combinations('abc', 2) | list", "[('a', 'b'), ('a', 'c'), ('b', 'c')]"],
  ["modules.itertools.permutations([1, 2]) | list", "[(1, 2), (2, 1)]"],
  ["modules.itertools.chain([1], (2,)) | list", "[1, 2]"],
  ["zip([1, 2, 3], 'ab') | list", "[(1, 'a'), (2, 'b')]"],
  ["zip(1, default='no')", "no"],
  ["set([1, 1.0, 2]) - set([2])", "{1}"],
  ["set([1, 2]).intersection([2, 3]) | list", "[2]"],
  ["tojson({'b': [1.0, none], 'a': 'é'})", '{"b": [1.0, null], "a": "\\u00e9"}'],
  ["tojson({'b': 1, 'a': 2}, sort_keys=true)", '{"a": 2, "b": 1}'],
  [
    'fromjson(\'{"n": 12345678901234567890, "2": [1.0, 1e3, "y"], "1": null}\')',
    "{'n': 12345678901234567890, '2': [1.0, 1000.0, 'y'], '1': None}",
  ],
  ["fromjson('{a: 1}', 'bad')", "bad"],
  [
    "fromyaml('a: yes\\nn: 2020-01-01\\nc: [1.0, 010]')",
    "{'a': True, 'n': datetime.date(2020, 1, 1), 'c': [1.0, 8]}",
  ],
  ["toyaml({'b': [1, {'x': none}], 'a': 'yes', 'c': 1.0})", "b:\n- 1\n- x: null\na: 'yes'\nc: 1.0\n"],
  ["local_md5('ação')", "ce762a2c8073e0b6ad5d9bc99283af67"],
  ["diff_of_two_dicts({'a': ['X', 'y'], 'b': ['z']}, {'A': ['x'], 'B': ['Z']})", "{'a': ['y']}"],
  ["api.Relation.create('d', 's', 't').include(database=false).quote(identifier=false)", '"s".t'],
  [
    "api.Relation.create(schema='s', identifier='t').incorporate(path={'schema': 'u'}, type='view').is_view",
    "True",
  ],
  ["api.Relation.create('d', 's', 't').without_identifier()", '"d"."s"'],
  ["api.Relation.create('d', 's', 't').information_schema('tables')", '"d".INFORMATION_SCHEMA.tables'],
  ["{api.Relation.create('d', 's', 't'): 1}[api.Relation.create('d', 's', 't')]", "1"],
  ["api.Relation.create('d', 's', 't') is mapping", "True"],
  ["api.Column('a', 'character varying', 10).data_type", "character varying(10)"],
  ["api.Column.from_description('a', 'numeric(4,2)').numeric_scale", "2"],
  ["api.Column.numeric_type('numeric', 12, 4)", "numeric(12,4)"],
  ["api.Column('a', 'bigint').is_number()", "True"],
  ["('1' | as_number, [1] | is_list)", "('1', True)"],
])("%s", async (expression, printed) => {
  expect(await print(expression)).toBe(printed);
});

test.each([
  ["exceptions.raise_compiler_error('No.')", "No."],
  ["modules.datetime.date(2023, 2, 29)", "The day of a date cannot be 29 here."],
  ["modules.datetime.datetime.fromtimestamp(10 ** 30)", "A date falls outside the years 1 to 9999."],
  ["modules.pytz.timezone('Mars')", "There is no time zone 'Mars'."],
  ["modules.re.search('(', 'a')", "The pattern '(' is wrong or not supported"],
  ["modules.re.match('(a+)+$', 'a' * 99 ~ '!')", "The pattern '(a+)+$' took more than 2 seconds to match."],
  ["modules.itertools.product(range(600000), repeat=2)", "past the limit of 1,000,000 items"],
  ["modules.datetime.date(2024, 1, 1).hour", "The date has no attribute 'hour'."],
  ["modules.os", "The modules has no attribute 'os'."],
])("%s fails", async (expression, reason) => {
  expect(await failure(`{{ ${expression} }}`, globals)).toContain(reason);
});

test("a zone gives a time the offset of its season", async () => {
  const local = (month: number) =>
    print(`modules.pytz.timezone('Europe/Lisbon').localize(modules.datetime.datetime(2024, ${month}, 1))`);
  expect([await local(1), await local(7)]).toEqual([
    "2024-01-01 00:00:00+00:00",
    "2024-07-01 00:00:00+01:00",
  ]);
});

test("a name with a quote stays one name", () => {
  expect(String(new Relation({ schema: "s", identifier: 'a"; drop' }))).toBe('"s"."a""; drop"');
});

test("the start of a run prints as in dbt", async () => {
  const start = DateTime.fromDate(new Date("2027-01-02T08:43:34.970Z"));
  expect(await print("start", { start })).toBe("2027-01-02 08:43:34.970000+00:00");
});

test("a query's result is read by row or column, and its decimals stay exact", async () => {
  const result = ResultTable.from({
    columns: [
      { name: "name", kind: "other" },
      { name: "amount", kind: "decimal" },
      { name: "day", kind: "date" },
      { name: "big", kind: "integer" },
    ],
    rows: [
      ["a", "0.10", "2024-02-29", "9007199254740993"],
      [null, "0.20", null, 1],
    ],
  });
  const read = (expression: string) => print(expression, { result });
  expect(await read("result.columns[0].values(), result.column_names[1], result | length")).toBe(
    "(('a', None), 'amount', 2)",
  );
  expect(await read("result.rows[0].name, result[0]['big'], result[0][2].year")).toBe(
    "('a', 9007199254740993, 2024)",
  );
  expect(await read("result.columns['amount'] | sum * -3")).toBe("-0.90");
  expect(await read("result.columns | map(attribute='name') | join(' ')")).toBe("name amount day big");
});

test("in YAML, the conversion filters convert", async () => {
  const native = newRun({ native: true });
  const converted = `['5432' | as_number, 'True' | as_bool, "{'a': [None]}" | as_native, 'a b' | as_native, 1 | as_text]`;
  expect(await print(converted, {}, native)).toBe("[5432, True, {'a': [None]}, 'a b', '1']");
  await expect(print("'maybe' | as_bool", {}, native)).rejects.toThrow("'maybe' is not True or False.");
});
