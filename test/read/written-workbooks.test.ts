import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { sql } from "../../src/index.js";
import { crivo } from "../support/cli.js";
import { file, folder } from "../support/files.js";
import { hasLibreOffice, savedByLibreOffice } from "../support/libreoffice.js";
import { hasPython, python } from "../support/python.js";

const two = (value: number) => String(value).padStart(2, "0");
const clock = (seconds: number) =>
  [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60, seconds % 60].map(two).join(":");
const instant = fc
  .date({ min: new Date("1904-01-02"), max: new Date("2150-01-01"), noInvalidDate: true })
  .map((date) => date.toISOString());
const letters = fc.oneof(fc.constantFrom(..."ab Z9ã€&<>\"'_漢😀"), fc.constant("\n"));

/** Each column's type, and its values as SQL prints them. A spreadsheet program keeps 15 digits. */
const COLUMNS = {
  words: ["text", fc.string({ unit: letters, maxLength: 12 }).map((text) => `x${text}`)],
  whole: ["integer", fc.bigInt(-(10n ** 15n) + 1n, 10n ** 15n - 1n).map(String)],
  money: ["decimal(15,2)", fc.integer().map((cents) => (cents / 100).toFixed(2))],
  real: [
    "float",
    fc.tuple(fc.integer(), fc.integer({ min: -30, max: 30 })).map(([m, e]) => Number(`${m}e${e}`)),
  ],
  day: ["date", instant.map((text) => text.slice(0, 10))],
  moment: ["timestamp", instant.map((text) => text.replace("T", " ").replace(/\.?0{0,3}Z$/, ""))],
  clock: ["time", fc.nat(86_399).map(clock)],
  length: ["text", fc.nat(3_000_000).map(clock)],
  code: [
    "text",
    fc.nat(99_999_999).map((code) =>
      String(code)
        .padStart(8, "0")
        .replace(/\d{3}$/, "-$&"),
    ),
  ],
  flag: ["boolean", fc.boolean().map(String)],
} as const;

const WRITE = String.raw`
import json, sys
from datetime import date, datetime, time, timedelta
from openpyxl import Workbook
from openpyxl.utils.datetime import CALENDAR_MAC_1904

def duration(text):
    hours, minutes, seconds = map(int, text.split(":"))
    return timedelta(hours=hours, minutes=minutes, seconds=seconds)

READ = dict(whole=int, money=float, day=date.fromisoformat, moment=datetime.fromisoformat, clock=time.fromisoformat,
            length=duration, code=lambda text: int(text.replace("-", "")), flag=lambda text: text == "true")
FORMATS = dict(money='"R$" #,##0.00', day="dd/mm/yyyy", moment="d-mmm-yy h:mm AM/PM", code=r"00000\-000")

for spec in json.load(open(sys.argv[1])):
    book = Workbook(iso_dates=spec["hasIsoDates"])
    if spec["is1904"]:
        book.epoch = CALENDAR_MAC_1904
    book.active.append(list(spec["rows"][0]))
    for line, row in enumerate(spec["rows"], 2):
        for column, (name, value) in enumerate(row.items(), 1):
            if value is not None:
                cell = book.active.cell(line, column, READ.get(name, lambda same: same)(value))
                cell.number_format = FORMATS.get(name, cell.number_format)
    book.save(spec["path"])
`;

test.skipIf(!hasPython || !hasLibreOffice)(
  "what openpyxl writes, and LibreOffice saves again, is read as written in any time zone",
  async () => {
    const entries = Object.entries(COLUMNS);
    const cells = entries.map(([name, [, values]]) => [name, fc.option<unknown>(values, { freq: 10 })]);
    const row = fc.record(Object.fromEntries(cells), { noNullPrototype: true });
    const books = [0, 1, 2, 3].map((seed) => ({
      path: join(folder(), `${seed}.xlsx`),
      is1904: seed % 2 === 1,
      hasIsoDates: seed > 1,
      rows: fc.sample(row, { seed, numRuns: 150 }).map((values, k) => ({ k: 1000 * seed + k, ...values })),
    }));
    await python(WRITE, file("books.json", JSON.stringify(books)));
    // LibreOffice drops the milliseconds of an ISO cell.
    const resaved = books.filter(({ hasIsoDates }) => !hasIsoDates).map(({ path }) => path);
    const inputs = [...books.map(({ path }) => path), ...(await savedByLibreOffice(resaved))];

    const columns = Object.fromEntries(entries.map(([name, [type]]) => [name, { type, nullable: true }]));
    const contract = file(
      "t.yml",
      JSON.stringify({ name: "t", columns: { k: { type: "integer" }, ...columns } }),
    );
    const texts = entries.map(([name]) => (name === "real" ? '"real"' : `"${name}"::varchar as "${name}"`));
    for (const TZ of ["America/Sao_Paulo", "Pacific/Kiritimati"]) {
      const on = join(folder(), "out");
      const { stdout, stderr } = await crivo(["load", contract, ...inputs, "--to", on], { env: { TZ } });
      expect(stdout + stderr).toContain("900 read, 900 published");
      expect(await sql(`select k, ${texts} from t order by k`, { on })).toEqual(
        books.flatMap(({ rows, hasIsoDates }) => (hasIsoDates ? rows : rows.flatMap((each) => [each, each]))),
      );
    }
  },
  180_000,
);
