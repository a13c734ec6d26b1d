import { expect, test } from "vitest";
import { sift } from "../support/gate.js";
import { workbook } from "../support/workbook.js";

const amount = { type: "decimal(9,3)" };
const sheet = (cells) => workbook({ Sheet1: [["v"], ...cells.map((cell) => [cell])] });

test.each([
  [{ strip: "kg" }, "1.500 kg"],
  [{ currency: "R$" }, "R$ 1.500"],
  [{ parse: "replace(v, ' C', '')" }, "1.500 C"],
])("under %j, number cells do not say how a text among them is written", async (fix, text) => {
  const { refusal } = await sift(await sheet([2.5, text]), { v: { ...amount, ...fix } });
  expect(refusal).toMatchObject({ code: "ambiguous", columns: ["v"] });
});

test("amounts among a workbook's number cells prove their own mark", async () => {
  const { good } = await sift(await sheet([1.234, "R$ 1.234,50", "R$ 1.500"]), { v: amount });
  expect(good.map(({ v }) => v)).toEqual(["1.234", "1234.500", "1500.000"]);
});

test("a column that strips % reads a percentage as the sheet shows it", async () => {
  const input = await sheet([{ percent: 0.07 }, "12.5%", 3]);
  const values = async (fix) => (await sift(input, { v: { type: "float", ...fix } })).good.map(({ v }) => v);
  expect(await values({ strip: "%" })).toEqual([7, 12.5, 3]);
  expect(await values({})).toEqual([0.07, 3]);
});

test("a JSON string that either mark reads is refused among real numbers, unless the mark is declared", async () => {
  const input = '{"v":"2"}\n{"v":1.5}\n{"v":"1.500"}\n';
  expect((await sift(input, { v: amount })).error).toContain(
    ':3: the column "v" has a number stored as text',
  );
  const { good } = await sift(input, { v: amount }, { read: { decimal: "," } });
  expect(good.map(({ v }) => v)).toEqual(["2.000", "1.500", "1500.000"]);
  expect((await sift('{"v":1.5}\n{"v":"2.25"}\n', { v: amount })).good).toHaveLength(2);
});
