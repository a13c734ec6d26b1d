import { readFileSync } from "node:fs";
import { join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import { describe, expect, test } from "vitest";

import { check, defineContract } from "../../src/index.js";
import { file, folder } from "../support/files.js";
import { sift } from "../support/gate.js";
import { workbook } from "../support/workbook.js";

const integer = { type: "integer" };
const text = { type: "text" };

describe("faults reported against other tools", () => {
  test("values past any sample are not rounded", async () => {
    const rows = `${"4,75001,2026-03-01\n".repeat(30_000)}1.5,75001,2026-03-01\n4,01310,2026-03-01\n4,75001,2026-03-01 18:30:00\n`;
    const { good, reasons } = await sift(`qty,zip,day\n${rows}`, {
      qty: integer,
      zip: text,
      day: { type: "date" },
    });
    expect(reasons).toEqual(["30002 qty.type", "30004 day.type"]);
    expect(good.at(-1)).toEqual({ qty: 4, zip: "01310", day: "2026-03-01" });
  });

  test("wider rows further down do not move the header", async () => {
    const { good, reasons, table } = await sift("sku,qty\nA,1\nB,2,x\n", { sku: text, qty: integer });
    expect([good, reasons, table.read]).toEqual([[{ sku: "A", qty: 1 }], ["3 field_count"], 2]);
  });

  test("CR CR LF line ends invent no row across buffers", async () => {
    const rows = Array.from({ length: 5_000_000 }, (_, index) => `${index + 1},v\r\r\n`).join("");
    const contract = defineContract({
      name: "t",
      key: "k",
      columns: { k: integer, v: { type: "text", in: ["v"] } },
    });
    const { tables } = await check(contract, file("in.csv", `k,v\r\r\n${rows}`));
    expect(tables.t).toMatchObject({ read: 5_000_000, published: 5_000_000, quarantined: 0 });
  });

  test.each([-1, 0, 1])("a last row longer than a buffer is kept (%i)", async (extra) => {
    const start = `k,note\n${"1,a\n".repeat(200_000)}2,`;
    const length = 4 * 2 ** 20 - start.length + extra;
    const note = { type: "text", sql: `k = 1 or length(note) = ${length}` };
    const { tables } = await check(
      defineContract({ name: "t", columns: { k: integer, note } }),
      file("in.csv", start + "n".repeat(length)),
    );
    expect(tables.t).toMatchObject({ read: 200_001, published: 200_001 });
  });

  test("a long broken line is kept whole", async () => {
    const line = `1,${"x".repeat(15_000)},surplus`;
    expect((await sift(`k,note\n${line}\n`, { k: integer, note: text })).bad[0].dq_raw).toBe(line);
  });

  test("rows swallowed by a stray quote are quarantined whole", async () => {
    const { good, bad } = await sift('k,item\n1,"bolt\n2,nut\n3,pipe 2"\n4,clip\n', {
      k: integer,
      item: { type: "text" },
    });
    expect(good).toEqual([{ k: 4, item: "clip" }]);
    expect(bad).toMatchObject([{ dq_line: 2, dq_raw: '1,"bolt\n2,nut\n3,pipe 2"' }]);
  });

  test("ragged and badly encoded rows leave their neighbours alone", async () => {
    const bytes = Buffer.from("k,city\n1,Porto\n2,Rio,RJ\n3\n4,S\xE3o Paulo\n5,Lima\n", "latin1");
    const { good, bad, reasons } = await sift(bytes, { k: integer, city: text });
    expect(good.map((row) => row.k)).toEqual([1, 5]);
    expect(reasons).toEqual(["3 field_count", "4 field_count", "5 encoding"]);
    expect(bad.map((row) => row.dq_raw)).toEqual(["2,Rio,RJ", "3", "4,S\\xE3o Paulo"]);
    expect(bad[0].dq_error_log).toContain("too many");
    expect(bad[1].dq_error_log).toContain("too few");
  });

  test("an overflow does not wrap", async () => {
    const { bad, reasons } = await sift("age\n35\n290\n18446744073709551650\n", {
      age: { type: "integer", max: 120 },
    });
    expect(reasons).toEqual(["3 age.max", "4 age.type"]);
    expect(JSON.parse(bad[0].dq_error_log)).toEqual([
      { column: "age", check: "max", value: "290", message: "must be at most 120" },
    ]);
  });

  test("one unreadable cell hides no other fault", async () => {
    const { good, reasons } = await sift("k,price\n1,free\n2,\n3,-4\n4,9.90\n", {
      k: integer,
      price: { type: "decimal(9,2)", min: 0 },
    });
    expect(reasons).toEqual(["2 price.type", "3 price.not_null", "4 price.min"]);
    expect(good).toEqual([{ k: 4, price: "9.90" }]);
  });

  test("lines are physical lines", async () => {
    const { reasons } = await sift('k,note,qty\n1,"two\nlines",5\n2,a,-1\n3,b,7\n4,c,-2\n', {
      k: integer,
      note: text,
      qty: { type: "integer", gt: 0 },
    });
    expect(reasons).toEqual(["4 qty.gt", "6 qty.gt"]);
  });

  test("NaN is quarantined and kept out of statistics, in Parquet as in CSV", async () => {
    const path = join(folder(), "in.parquet");
    const duckdb = await (await DuckDBInstance.create()).connect();
    await duckdb.run(
      `copy (from (values (1, 2.5::double), (2, 'nan'::double), (3, null)) t(k, x)) to '${path}'`,
    );
    for (const content of [readFileSync(path), "k,x\n1,2.5\n2,NaN\n3,\n"]) {
      const { good, bad, table } = await sift(content, {
        k: integer,
        x: { type: "float", nullable: true, max: 10, zscore: 3 },
      });
      expect(good.map((row) => row.x)).toEqual([2.5, null]);
      expect(bad).toMatchObject([{ k: "2", dq_error_log: expect.stringContaining("finite") }]);
      expect(table.statistics).toMatchObject([{ count: 1, centre: 2.5 }]);
    }
  });

  test("an offset is never dropped", async () => {
    const content = "at\n2026-05-31T22:30:00-03:00\n2026-05-31T22:30:00\n";
    expect(await sift(content, { at: { type: "timestamptz" } })).toMatchObject({
      good: [{ at: "2026-06-01 01:30:00+00" }],
      reasons: ["3 at.type"],
    });
    expect((await sift(content, { at: { type: "timestamptz", timezone: "Asia/Tokyo" } })).good[1].at).toBe(
      "2026-05-31 13:30:00+00",
    );
    expect(await sift(content, { at: { type: "timestamp" } })).toMatchObject({
      good: [{ at: "2026-05-31 22:30:00" }],
      reasons: ["2 at.type"],
    });
  });

  test.each([{ read: { decimal: "," } }, {}])("group marks count only in their places (%j)", async (more) => {
    const { good, reasons } = await sift(
      "k;valor\n1;2.480,75\n2;19.90\n3;0,125\n",
      { k: integer, valor: { type: "decimal(9,2)" } },
      more,
    );
    expect([good, reasons]).toEqual([[{ k: 1, valor: "2480.75" }], ["3 valor.type", "4 valor.type"]]);
  });

  test("a repeated header refuses the file", async () => {
    const { error } = await sift("\ufeffk,total,total\n1,10,99\n", { k: integer, total: integer });
    expect(error).toMatch(/in.csv:1: the column "total" is repeated, at positions 2 and 3/);
  });

  test("a sheet's types are not guessed from its first row, nor its end from an empty one", async () => {
    const content = await workbook({ Sheet1: [["k", "code"], [1, null], [2, "X7"], [], [3, "Y8"]] });
    const { good } = await sift(
      content,
      { k: integer, code: { type: "text", nullable: true } },
      {},
      "in.xlsx",
    );
    expect(good.map((row) => row.code)).toEqual([null, "X7", "Y8"]);
  });

  test("malformed JSON lines are quarantined, and long numbers keep their digits", async () => {
    const content = '{"id":12345678901234567891}\n{"id":2} junk\n{"id":\n{"id":3}\n';
    const { good, reasons } = await sift(content, { id: { type: "decimal(20,0)" } });
    expect([good, reasons]).toEqual([
      [{ id: "12345678901234567891" }, { id: "3" }],
      ["2 json", "3 json"],
    ]);
  });

  test("two NULLs pass a unique column", async () => {
    const { reasons } = await sift("k,u\n1,\n2,\n3,a\n4,a\n", {
      k: integer,
      u: { type: "text", nullable: true, unique: true },
    });
    expect(reasons).toEqual(["4 u.unique", "5 u.unique"]);
  });

  test("a rule that is random still puts each row on one side", async () => {
    const keys = Array.from({ length: 5000 }, (_, k) => k);
    const { good, bad } = await sift(`k\n${keys.join("\n")}`, {
      k: { type: "integer", sql: "random() < 0.5" },
    });
    expect([...good, ...bad].map((row) => Number(row.k)).sort((a, b) => a - b)).toEqual(keys);
  });
});

describe("text that DuckDB's own reader gets wrong", () => {
  const columns = { k: integer, v: text };

  test("every Latin-1 byte is a character", async () => {
    const { good } = await sift(Buffer.from("k,v\n1,a\x8F\xC7\n", "latin1"), columns, {
      read: { encoding: "latin1" },
    });
    expect(good).toEqual([{ k: 1, v: "a\u008fÇ" }]);
  });

  test("LF and CRLF may be mixed", async () => {
    expect((await sift('k,v\r\n1,a\n2,"b"\r\n3,c\r\n', columns)).good.map((row) => row.v)).toEqual([
      "a",
      "b",
      "c",
    ]);
  });

  test("surplus fields, inner quotes and unclosed quotes break only their own record", async () => {
    const { good, bad, reasons } = await sift('k;v\n1;"a\nb"\n2;"x"y"\n6;f;\n3;"open\n4;d\n5;e\n', columns);
    expect(good.map((row) => row.k)).toEqual([1, 4, 5]);
    expect(reasons).toEqual(["4 quote", "5 field_count", "6 quote"]);
    expect(bad.map((row) => row.dq_raw)).toEqual(['2;"x"y"', "6;f;", '3;"open']);
  });
});
