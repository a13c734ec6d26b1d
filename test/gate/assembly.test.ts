import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { defineContract, load, sql } from "../../src/index.js";
import { duckdb } from "../support/duckdb.js";
import { file, folder } from "../support/files.js";
import { hasPython, python } from "../support/python.js";
import { assembling, useThreads } from "../support/threads.js";

const DATES = ["2026-01-31", "1999-12-01", "1850-05-05", "2026-2-3", "00000000", "soon"];

/** Columns whose cells are copied, changed here and there, or all computed, with the cells that each may get. */
const COLUMNS = {
  plain: [{ type: "text" }, ["a", "é", '"x, ""y"""', " b ", "long ".repeat(70)]],
  code: [{ type: "text", in: ["A", "B"] }, ["A", "B", "A", "B", "A", "C"]],
  warned: [{ type: "text", pattern: { value: "\\d+", on_fail: "warn" } }, ["1", "22", "x"]],
  cleared: [{ type: "text", pattern: { value: "\\d+", on_fail: "nullify" } }, ["1", "22", "x"]],
  fixed: [{ type: "text", trim: true, case: "upper", null_values: ["-"] }, ["A", " A", "b", "-"]],
  filled: [{ type: "text", default: "none" }, ["a"]],
  nul: [{ type: "text" }, ["a", "b", "c", "a\0b"]],
  count: [{ type: "integer", min: 0 }, ["1", "20", "3", "+4", "007", "9007199254740993", "-1", "x"]],
  exact: [{ type: "integer" }, ["1", "-20"]],
  small: [{ type: "decimal(5,2)" }, ["1.50", "-999.99", "2.5", "1000.00"]],
  rounded: [{ type: "decimal(12,1)", round: "half_up" }, ["1.5", "1.25", "3"]],
  huge: [{ type: "decimal(30,2)" }, ["1.50", "-123456789012345678901234.56"]],
  ratio: [{ type: "float", drift: true }, ["0.5", "-0", "1e300"]],
  flag: [{ type: "boolean" }, ["true", "false"]],
  day: [{ type: { value: "date", on_fail: "nullify" }, null_values: ["00000000"] }, DATES],
  moment: [{ type: "timestamp" }, ["2026-01-31 10:00:00", "2026-01-31T10:00:00.5"]],
  instant: [{ type: "timestamptz" }, ["2026-01-31 10:00:00-03:00"]],
  opens: [{ type: "time" }, ["08:30", "23:59:59.25"]],
  twice: [{ type: "integer", derive: "k * 2", max: 150 }, []],
  label: [{ type: "text", derive: "'n' || k" }, []],
};

function contractOf(names, more = {}) {
  const columns = Object.fromEntries(names.map((name) => [name, { nullable: true, ...COLUMNS[name][0] }]));
  return defineContract({ name: "t", key: ["k"], columns: { k: { type: "integer" }, ...columns }, ...more });
}

async function outcome(contract, inputs) {
  const to = join(folder(), "out");
  const { status, tables } = await load(contract, inputs, { to, accept: true });
  const findings = await sql("from _crivo.findings", { on: to }).catch(() => []);
  const [types, rows, quarantine] = [
    await sql("describe t", { on: to }),
    await sql("from t", { on: to }),
    await sql("from quarantine.t", { on: to }),
  ];
  return {
    status,
    result: { ...tables.t, locations: undefined },
    types: types.map(({ column_type }) => column_type),
    rows,
    quarantine,
    findings,
  };
}

test("an assembled table has the rows, quarantine, findings and counts of one that the engine wrote", async () => {
  let findings = 0;
  const property = fc.asyncProperty(
    fc.shuffledSubarray(Object.keys(COLUMNS), { minLength: 3, maxLength: 12 }),
    fc.array(fc.tuple(fc.nat(90), fc.array(fc.nat(), { minLength: 12, maxLength: 12 })), {
      minLength: 1,
      maxLength: 80,
      size: "max",
    }),
    fc.record({
      mode: fc.constantFrom("replace", "append"),
      keep: fc.constantFrom("first", "last"),
      read: fc.record({ strip_nul: fc.boolean() }),
    }),
    fc.integer({ min: 150, max: 3000 }),
    async (names, records, settings, pieceBytes) => {
      const inFile = names.filter((name) => !COLUMNS[name][0].derive);
      const lines = records.map(([k, picks]) =>
        [
          k,
          ...inFile.map((name, index) =>
            [...COLUMNS[name][1], ""].at(picks[index] % (COLUMNS[name][1].length + 1)),
          ),
        ].join(),
      );
      const input = file("a.csv", [["k", ...inFile].join(), ...lines].join("\n"));
      const contract = contractOf(names, settings);
      useThreads();
      const expected = await outcome(contract, input);
      const tasks = assembling({
        batchBytes: 0,
        inputBytes: 0,
        minPieceBytes: pieceBytes,
        maxPieceBytes: pieceBytes,
      });
      expect(await outcome(contract, input)).toEqual(expected);
      expect(tasks).toContain("assembleGroup");
      findings += expected.findings.length;
    },
  );
  await fc.assert(property, { seed: 2027, numRuns: 16 });
  expect(findings).toBeGreaterThan(0);
});

test("a wide table is assembled by default, across row groups, and its file holds nothing of a rejected row", async () => {
  const input = join(folder(), "a.csv");
  const notes = Array.from({ length: 12 }, (_, index) => `note_${index}`);
  await duckdb(`copy (select i as k, if(i % 40960 in (0, 40959) or i between 81000 and 123000, 'SECRET', 'A') as code,
      if(i % 1000 = 0, ' b', 'B') as fixed, ${notes.map((name) => `md5('${name}' || i) as ${name}`)}
    from range(200000) t(i)) to '${input}'`);
  const columns = {
    k: { type: "integer" },
    code: COLUMNS.code[0],
    fixed: COLUMNS.fixed[0],
    ...Object.fromEntries(notes.map((name) => [name, { type: "text" }])),
  };
  const to = join(folder(), "out");
  const tasks = useThreads();
  const { tables } = await load(defineContract({ name: "t", mode: "replace", columns }), input, {
    to,
    accept: true,
  });
  expect(tasks).toContain("assembleGroup");
  expect(tables.t).toMatchObject({ published: 157_994, quarantined: 42_006 });
  const intact = (table) =>
    sql(
      `select count(*) as rows from ${table} where note_11 = md5('note_11' || k) and upper(trim(fixed)) = 'B'`,
      { on: to },
    );
  expect([await intact("t"), await intact("quarantine.t")]).toEqual([
    [{ rows: 157_994 }],
    [{ rows: 42_006 }],
  ]);
  expect(await sql("select code, fixed, count(*) as rows from t group by all", { on: to })).toEqual([
    { code: "A", fixed: "B", rows: 157_994 },
  ]);
  expect(readFileSync(join(to, "t.parquet")).includes("SECRET")).toBe(false);
});

test("a batch with no good row is assembled into a file with the table's columns", async () => {
  assembling();
  const { types, rows, quarantine } = await outcome(contractOf(["code"]), file("a.csv", "k,code\n1,C\n"));
  expect([types, rows, quarantine.length]).toEqual([["BIGINT", "VARCHAR", "VARCHAR"], [], 1]);
});

test("an assembled batch follows the stored order of columns, beside a batch that the engine wrote", async () => {
  const to = join(folder(), "out");
  await load(contractOf(["small", "plain"]), file("a.csv", "k,small,plain\n1,1.50,a\n"), { to, batch: "a" });
  const tasks = assembling();
  await load(contractOf(["exact", "plain", "small"]), file("b.csv", "k,small,plain,exact\n2,2.50,b,7\n"), {
    to,
    batch: "b",
  });
  expect(tasks).toEqual(["assembleGroup"]);
  expect((await duckdb(`from '${to}/t/*.parquet' order by k`)).rows).toEqual([
    [1, "1.50", "a", "a", null],
    [2, "2.50", "b", "b", 7],
  ]);
});

test("a load that is cancelled while its file is assembled publishes nothing", async () => {
  assembling({ batchBytes: 0, inputBytes: 0, minPieceBytes: 200, maxPieceBytes: 200 });
  const [controller, to] = [new AbortController(), join(folder(), "out")];
  const onProgress = ({ task }) => task === "writing t" && controller.abort();
  const input = file("a.csv", `k,plain\n${Array.from({ length: 500 }, (_, k) => `${k},a\n`).join("")}`);
  await expect(
    load(contractOf(["plain"]), input, { to, signal: controller.signal, onProgress }),
  ).rejects.toMatchObject({ name: "AbortError" });
  expect(existsSync(join(to, "t"))).toBe(false);
});

test("a table with no rule at all is assembled", async () => {
  const tasks = assembling();
  const contract = defineContract({
    name: "t",
    mode: "replace",
    columns: { a: { type: "text", nullable: true } },
  });
  expect((await outcome(contract, file("a.csv", "a\nx\ny\n"))).rows).toEqual([{ a: "x" }, { a: "y" }]);
  expect(tasks).toEqual(["assembleGroup"]);
});

test.each(["lag(k, 2) over (order by k desc) is not null", "k not in (select 98 + range from range(2))"])(
  "a rule that reorders the rows still rejects the right ones: %s",
  async (condition) => {
    assembling();
    const input = file("a.csv", `k,plain\n${Array.from({ length: 100 }, (_, k) => `${k},a\n`).join("")}`);
    const contract = contractOf(["plain"], { rules: [{ name: "early", sql: condition }] });
    const { rows, quarantine } = await outcome(contract, input);
    expect([rows.length, quarantine.map(({ k }) => k).sort()]).toEqual([98, ["98", "99"]]);
  },
);

test.skipIf(!hasPython)("pyarrow and fastparquet read a table that has files from both writers", async () => {
  const [contract, to] = [contractOf(["plain"]), join(folder(), "out")];
  const tasks = assembling();
  await load(contract, file("a.csv", "k,plain\n1,x\n2,y\n"), { to, batch: "a" });
  expect(tasks).toEqual(["assembleGroup"]);
  useThreads();
  await load(contract, file("b.csv", "k,plain\n3,\n4,z\n"), { to, batch: "b" });
  // Joining fails at once on schemas that differ, where fastparquet would never end.
  const script = `import sys, glob, fastparquet, pyarrow as pa, pyarrow.parquet as pq
print(*pa.concat_tables(map(pq.read_table, sorted(glob.glob(sys.argv[1] + "/*.parquet"))))["dq_batch"].to_pylist())
print(*fastparquet.ParquetFile(sys.argv[1]).to_pandas()["dq_batch"])`;
  expect(await python(script, join(to, "t"))).toBe("a a b b\na a b b\n");
});
