import fc from "fast-check";
import { expect, test } from "vitest";
import { seed } from "../../src/index.js";
import { parseSeed, type Seed } from "../../src/models/run/materializations/seed-file.js";
import { inferType } from "../../src/models/run/materializations/seed-types.js";
import { messageOf, offline, onEachEngine, project } from "./support.js";

test.each([
  [[], "integer"],
  [["1.0", "-2147483648"], "integer"],
  [["3000000000"], "bigint"],
  [["9223372036854775808"], "decimal(38,0)"],
  [["1.5", ".5", "2.5e-7", "0.30000000000000004"], "float"],
  [["0.1234567890123456789"], "decimal(38,19)"],
  [["9007199254740993", "0.5"], "decimal(38,1)"],
  [["TRUE", "false"], "boolean"],
  [["2024-02-29"], "date"],
  [["2024-02-29 10:00:00", "2024-02-29T10:00:00.5", "2024-02-29 4:05:06"], "timestamp"],
  [["2024-02-29T10:00:00-03:00"], "timestamptz"],
  ...["007", "1,50", "$5", "5%", "1e3", "+5511999990000", "yes", "2023-02-29", "9".repeat(39)].map(
    (value) => [[value], "text"],
  ),
  [["2024-02-29", "2024-02-29 10:00:00"], "text"],
] as [string[], string][])("%j is %s", (values, type) => {
  expect(inferType(values)).toBe(type);
});

test("any quoted cells come back as they were written", () => {
  const cell = fc.string({ minLength: 1, unit: fc.constantFrom('"', ",", "\n", "\r", "ã", " ", "x") });
  fc.assert(
    fc.property(fc.array(fc.tuple(cell, cell)), fc.constantFrom("\n", "\r\n"), (rows, newline) => {
      const lines = rows.map((row) => row.map((text) => `"${text.replaceAll('"', '""')}"`).join(","));
      expect(parseSeed(["a,b", ...lines].join(newline), ",", "f").rows).toEqual(rows);
    }),
    { seed: 1 },
  );
});

test.each([
  "a,b\r1,x\r",
  "\na,b\n  \n1,x\n\n",
  "a ,b \n1,x\n",
  "a, b\n1, x\n",
  'a, b\n1, "x"\n',
  "a,b,,\r\n1,x,,\r\n",
])("%j is the clean seed", (text) => {
  expect(parseSeed(text, ",", "f")).toEqual({ header: ["a", "b"], rows: [["1", "x"]] });
});

test("any text is a table, or is refused with its line", () => {
  const text = fc.string({ unit: fc.constantFrom('"', ",", ";", "\n", "\r", "ã", " ", "x"), maxLength: 30 });
  const property = fc.property(text, (content) => {
    let seed: Seed;
    try {
      seed = parseSeed(content, ",", "f");
    } catch (error) {
      expect(error.message).toMatch(/^f:\d+: /);
      return;
    }
    for (const row of seed.rows) expect(row).toHaveLength(seed.header.length);
    expect([seed.header, seed.rows].join().split("x")).toHaveLength(content.split("x").length);
  });
  fc.assert(property, { seed: 2, numRuns: 1000 });
});

test.each([
  ["a,b\n1,2\n1,2,3\n", "seeds/s.csv:3: the row has 3 cells and the header 2"],
  ['a,b\n1,"2\n', "seeds/s.csv:2: a quote is unclosed"],
  ["a,b\n1,Silva, Ana,\n", "the row has 4 cells"],
  ["a,b\nSilva, Ana,\n", "the row has 3 cells"],
  ["a,b,\n1,2,3\n", "seeds/s.csv:2: the row has 3 cells and the header 2"],
  ["a;b\n1,5;2\n", `Set the seed's "delimiter" to ";"`],
  ["a\tb\n1\t2\n", `Set the seed's "delimiter" to "\\t"`],
  ["Sales,,\na,b,c\n", "no title above the header"],
  ["", "the first line must name each column"],
  [`${"a,".repeat(1600)}a\n`, "at most 1600 columns"],
  [Buffer.from("a\nação\n", "latin1"), "seeds/s.csv:2: the file is not UTF-8"],
  [Buffer.from("a\n1\n", "utf16le"), "seeds/s.csv:1: the file holds a NUL, as UTF-16 does"],
])("a broken seed names its fault: %#", async (content, message) => {
  expect(messageOf(await seed({ projectDir: offline({ "seeds/s.csv": content }) }), "s")).toContain(message);
});

onEachEngine((engine) => {
  test("column_types finds a column in any case, and no value is taken for another", async () => {
    const { projectDir, query } = await project(engine, {
      "seeds/upper.csv": "CODE\n1.10\n",
      "seeds/doubtful.csv": "day\n01/01/2026\n01/02/2026\n",
      "seeds/typo.csv": `day\n${"05/03/2026\n".repeat(100)}05/30/2026\n`,
      "seeds/short.csv": "day\n31/01/26\n",
      "seeds/wrong.csv": "day\nsoon\n",
      "dbt_project.yml": "seeds: { +column_types: { code: text, day: date } }",
    });
    const result = await seed({ projectDir });
    expect(await query("select * from dw.upper")).toEqual([{ CODE: "1.10" }]);
    expect(messageOf(result, "doubtful")).toContain('"01/02/2026" may have the day or the month first');
    expect(messageOf(result, "typo")).toContain('"05/03/2026" may have the day or the month first');
    expect(messageOf(result, "short")).toContain('"31/01/26" may have the year first or last');
    expect(messageOf(result, "wrong")).toMatch(/^seeds\/wrong\.csv: .*"soon".*\nChange the value/);
  });

  test("a seed loses no data", async () => {
    const { projectDir, query } = await project(engine, {
      "seeds/s.csv": `\ufeffcode,price,big,whole,At,note\r\n007,"1,50",3000000000,1.0,2026-01-02T10:00:00-03:00,"it's ""a""\n\\."\r\n\r\n,,NULL,,, x \r\n`,
      "seeds/typed.csv": "code;n\n007;1\n",
      "seeds/round.csv": "n\n1.5\n",
      "dbt_project.yml":
        "seeds: { shop: { typed: { +delimiter: ';', +column_types: { code: int, n: text } }, round: { +column_types: { n: int } } } }",
    });
    await seed({ projectDir });
    expect(messageOf(await seed({ projectDir }), "round")).toContain('in "n", "1.5" is no int');
    expect(await query("select * from dw.s order by code")).toEqual([
      {
        code: "007",
        price: "1,50",
        big: 3000000000,
        whole: 1,
        At: "2026-01-02 13:00:00+00",
        note: `it's "a"\n\\.`,
      },
      { code: null, price: null, big: null, whole: null, At: null, note: " x " },
    ]);
    expect(await query("select * from dw.typed")).toEqual([{ code: 7, n: "1" }]);
  });
});
