import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Arena } from "../../src/parquet/bytes.js";
import { encodeColumn } from "../../src/parquet/chunk.js";
import { withDictionary } from "../../src/parquet/dictionary.js";
import { chunksAt, encodeFooter, MAGIC } from "../../src/parquet/footer.js";
import { readColumn, readFooter } from "../../src/parquet/reader.js";
import { fieldOf } from "../../src/parquet/schema.js";
import { addRun, splice } from "../../src/parquet/splice.js";
import { statisticsOf } from "../../src/parquet/statistics.js";
import { compress } from "../../src/parquet/zstd.js";
import { sqlType } from "../../src/sql/column-type.js";
import { folder } from "../support/files.js";

const duckdb = await (await DuckDBInstance.create()).connect();
const rowsOf = async (query: string) => (await duckdb.runAndReadAll(query)).getRowsJson();

/** A value of each type from `h`, an integer that may have either sign and any size. */
const VALUES = {
  text: "repeat(['é', '', 'ÿ😀', 'a'][1 + abs(h % 4)], abs(h % 3)) || right(h::text, 1 + abs(h % 7))",
  integer: "if(h % 3 = 0, 9223372036854775000 + h % 800, h)",
  float: "h / 7",
  boolean: "h % 3 = 0",
  date: "date '1970-01-01' + (h % 99999)::int",
  time: "time '00:00' + to_microseconds(abs(h % 86400000000))",
  timestamp: "make_timestamp(h // 9999)",
  timestamptz: "make_timestamptz(h // 9999)",
  "decimal(9,2)": "h % 999999999 * 0.01",
  "decimal(18,0)": "h // 10",
  "decimal(38,3)": "h::hugeint * abs(h % 99999999)",
};

async function writtenByDuckDb(query: string) {
  const path = join(folder(), "in.parquet");
  await duckdb.run(`copy (${query}) to '${path}'
    (compression uncompressed, dictionary_size_limit 0, parquet_version v1, row_group_size 2048)`);
  return path;
}

function write(column, type, arena, isCompressed) {
  const { info, parts } = encodeColumn(column, arena, {
    statistics: statisticsOf(column),
    compress: isCompressed ? (page) => compress(arena.join(page)) : undefined,
  });
  const groups = [{ rows: column.rows, chunks: chunksAt(MAGIC.length, [info]) }];
  const footer = encodeFooter([fieldOf("v", type)], groups, isCompressed ? "zstd" : "uncompressed");
  const path = join(folder(), "out.parquet");
  writeFileSync(path, Buffer.concat([MAGIC, ...parts, ...footer]));
  return path;
}

const shape = fc.record({
  rows: fc.oneof(fc.integer({ min: 1, max: 40 }), fc.integer({ min: 1, max: 5000 }), fc.constant(20_000)),
  distinct: fc.constantFrom(1, 3, 257, 600, 1e9),
  isNull: fc.constantFrom("false", "true", "hash(i) % 3 = 0", "i // 37 % 2 = 0", "i % 1000 = 999"),
});
/** How many rows are kept, dropped and changed in turn. */
const steps = fc.array(fc.tuple(fc.constantFrom(1, 2, 23, 700), fc.nat(30), fc.constantFrom(0, 0, 1, 9)), {
  minLength: 1,
  maxLength: 4,
});

test.each(Object.entries(VALUES))(
  "DuckDB finds its own values, type and extremes in a spliced column of %s",
  async (type, value) => {
    const property = fc.asyncProperty(shape, steps, async ({ rows, distinct, isNull }, pattern) => {
      const arena = new Arena();
      const [first, second] = await Promise.all(
        [0, 1].map((seed) =>
          writtenByDuckDb(`select if(${isNull} and i >= ${seed}, null, cast(${value} as ${sqlType(type).text})) as v
            from (select i, (hash(${seed}, hash(i) % ${distinct}::int)::hugeint - (1::hugeint << 63))::bigint as h
              from range(${rows}) t(i))`),
        ),
      );
      const runs = [];
      for (let row = 0, turn = 0; row < rows; turn++) {
        const [kept, dropped, changed] = pattern[turn % pattern.length];
        addRun(runs, 0, row, Math.min(rows, row + kept));
        row += kept + dropped;
        addRun(runs, 1, row, Math.min(rows, row + changed));
        row += changed;
      }
      const spooled = write(
        withDictionary(readColumn(readFooter(first), "v", arena), arena),
        type,
        arena,
        false,
      );
      const paths = runs.some(({ source }) => source === 1) ? [spooled, second] : [spooled];
      const sources = paths.map((path) => readColumn(readFooter(path), "v", arena));
      const column = withDictionary(splice(sources, runs, arena), arena);
      const path = write(column, type, arena, true);

      const cells = await Promise.all(
        [first, second].map((source) => rowsOf(`select v::text from '${source}'`)),
      );
      const expected = runs.flatMap(({ source, from, to }) => cells[source].slice(from, to));
      expect(JSON.stringify(await rowsOf(`select v::text from '${path}'`))).toBe(JSON.stringify(expected));
      const schemaOf = (file) =>
        rowsOf(
          `select * exclude (file_name, repetition_type) from parquet_schema('${file}') where name = 'v'`,
        );
      expect(await schemaOf(path)).toEqual(await schemaOf(first));
      const as = (bound) => `cast(${bound} as ${sqlType(type).text})`;
      expect(
        await rowsOf(
          `select ${as("stats_min_value")}, ${as("stats_max_value")}, stats_null_count from parquet_metadata('${path}')`,
        ),
      ).toEqual(
        await rowsOf(
          `select list_min(list(v)), list_max(list(v)), len(list_filter(list(v), lambda x: x is null)) from '${path}'`,
        ),
      );
      if (column.dictionary)
        expect(column.dictionary.count).toBe(new Set(expected.flat().filter((cell) => cell !== null)).size);
    });
    await fc.assert(property, { seed: 2027, numRuns: 14 });
  },
);

test("the bounds of long texts are cut, stay UTF-8 and still enclose the text", async () => {
  const texts = fc.string({
    unit: fc.constantFrom("a", "\x7f", "ÿ", "é", "€", "\uffff", "😀", "\u{10ffff}"),
    minLength: 60,
    maxLength: 300,
    size: "max",
  });
  const property = fc.asyncProperty(texts, async (text) => {
    const path = await writtenByDuckDb(`select '${text}' as v`);
    const statistics = statisticsOf(readColumn(readFooter(path), "v", new Arena()));
    const [low, high] = [statistics[6], statistics[5]].map((bound) => Buffer.from(bound));
    expect([low.compare(Buffer.from(text)), high.compare(Buffer.from(text))]).toEqual(
      Buffer.byteLength(text) > 256 ? [-1, 1] : [0, 0],
    );
    for (const bound of [low, high]) expect(Buffer.from(bound.toString())).toEqual(bound.subarray(0, 256));
  });
  await fc.assert(property, { seed: 2027, numRuns: 60 });
});
