import {
  appendFileSync,
  createReadStream,
  createWriteStream,
  mkdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { Readable, Writable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { TextReader, ZipWriter } from "@zip.js/zip.js";
import { parseDocument } from "yaml";
import { writeTransactions } from "../src/demo/transactions.js";
import type { Engine } from "../src/runtime/engine.js";
import { withWorkspace } from "../src/runtime/workspace.js";
import { raw, sql } from "../src/sql/sql.js";

/** Writes the same transactions in each format, and tables of other shapes. The workbook and the small files have a tenth of the rows. */
export async function writeShapes(dir: string, rows: number): Promise<void> {
  const csv = join(dir, "0.01.csv");
  mkdirSync(join(dir, "small"), { recursive: true });
  for (const dirty of [0, 0.01, 0.5]) await writeTransactions(join(dir, `${dirty}.csv`), { rows, dirty });
  await withWorkspace({}, async ({ duckdb }) => {
    for (const format of ["csv.gz", "jsonl", "parquet"])
      await duckdb.query(sql`copy (from ${csv}) to ${join(dir, `in.${format}`)}`);
    await duckdb.query(sql`copy (from ${csv}) to ${join(dir, "in.json")} (array)`);
    await writeLayouts(dir, csv, duckdb);
    await duckdb.query(sql`copy (from ${csv} limit ${rows / 10}) to ${join(dir, "tenth.csv")}`);
    for (const width of [12, 300]) await writeWideTable(join(dir, String(width)), width, 5 * rows, duckdb);
    await writeTickets(join(dir, "tickets"), rows / 2, duckdb);
  });
  await writeZip(join(dir, "in.zip"), { "in.csv": createReadStream(csv) });
  const [header = "", ...lines] = readFileSync(join(dir, "tenth.csv"), "utf8").trimEnd().split("\n");
  await writeWorkbook(join(dir, "in.xlsx"), header, lines);
  for (let part = 0; part < lines.length / 100; part++)
    writeFileSync(
      join(dir, `small/${part}.csv`),
      [header, ...lines.slice(100 * part, 100 * (part + 1))].join("\n"),
    );
}

/** The transactions as fixed-width lines and as an API's answer with nested records, each with its contract. */
async function writeLayouts(dir: string, csv: string, duckdb: Engine): Promise<void> {
  const texts = sql`read_csv(${csv}, all_varchar = true)`;
  await duckdb.query(sql`copy (select printf('%12s%-12s%14s%-4s%-20s', *columns(*)) from (select coalesce(columns(*), '') from ${texts}))
    to ${join(dir, "fixed.txt")} (format csv, header false, quote '')`);
  const [records, answer] = [join(dir, "records.json"), join(dir, "nested.json")];
  await duckdb.query(sql`copy (select transaction_id, {id: customer_id} as customer, {amount: amount, currency: currency} as payment,
    created_at from ${csv}) to ${records} (array)`);
  writeFileSync(answer, '{"next": null, "data": ');
  await pipeline(createReadStream(records), createWriteStream(answer, { flags: "a" }));
  appendFileSync(answer, "}");
  rmSync(records);
  const places = {
    fixed: {
      transaction_id: "1-12",
      customer_id: "13-24",
      amount: "25-38",
      currency: "39-42",
      created_at: "43-62",
    },
    nested: { customer_id: "customer.id", amount: "payment.amount", currency: "payment.currency" },
  };
  for (const [layout, key] of [
    ["fixed", "at"],
    ["nested", "path"],
  ] as const) {
    const contract = parseDocument(readFileSync("packs/transactions/transactions.yml", "utf8"));
    for (const [column, place] of Object.entries(places[layout]))
      contract.setIn(["columns", column, key], place);
    writeFileSync(join(dir, `${layout}.yml`), String(contract));
  }
}

/** Numbers, codes and dates, as CSV with its contract. */
async function writeWideTable(stem: string, width: number, cellCount: number, duckdb: Engine): Promise<void> {
  const kinds = [
    ["integer", "i * 7 % 1000"],
    ["decimal(9,2)", "(i % 9973 / 7)::decimal(9,2)"],
    ["text", "'code' || i % 5003"],
    ["date", "date '2020-01-01' + (i % 999)::integer"],
  ];
  const columns = Array.from({ length: width }, (_, index) => [
    `c${index}`,
    ...(kinds[index % kinds.length] ?? []),
  ]);
  const types = Object.fromEntries(columns.map(([name, type]) => [name, { type }]));
  writeFileSync(`${stem}.yml`, JSON.stringify({ name: "wide", columns: types }));
  const cells = columns.map(([name, , value]) => raw(`${value} as ${name}`));
  await duckdb.query(
    sql`copy (select ${cells} from range(${Math.round(cellCount / width)}) t(i)) to ${`${stem}.csv`}`,
  );
}

/** A help desk's export of 24 columns, mostly text that no rule reads, with 1% bad rows. */
async function writeTickets(stem: string, rows: number, duckdb: Engine): Promise<void> {
  const pick = (seed: number, count: number): string => `hash(i, ${seed}) % ${count}`;
  const word = (seed: number, count: number): string =>
    `translate(hex(hash(${pick(seed, count)}))[:7], '0123456789', 'aeiounrstl')`;
  const text = { type: "text", nullable: true };
  const codes = [
    "status",
    "priority",
    "channel",
    "language",
    "country",
    "team",
    "product",
    "plan",
    "browser",
    "source",
  ];
  const names = ["first_name", "last_name", "company", "city", "agent"];
  const columns: [name: string, settings: object, value: string][] = [
    ["id", { type: "integer", unique: true }, "i"],
    [
      "opened_on",
      { type: "date" },
      `if(${pick(1, 100)} = 0, 'soon', (date '2024-01-01' + (i % 999)::integer)::text)`,
    ],
    ["minutes", { type: "integer", min: 0 }, pick(2, 600)],
    ["email", { ...text, pattern: ".+@.+" }, `${word(3, 200_000)} || '@' || ${word(4, 300)} || '.example'`],
    ["phone", text, `'+1 555 ' || ${pick(5, 9_999_999)}`],
    ["subject", text, `concat_ws(' ', ${[6, 7, 8, 9].map((seed) => word(seed, 900))})`],
    [
      "note",
      text,
      `if(${pick(10, 3)} = 0, concat_ws(', ', ${[11, 12, 13, 14, 15].map((seed) => word(seed, 3000))}), null)`,
    ],
    ["link", text, "'https://help.example/tickets/' || i"],
    ["postcode", text, `lpad((${pick(16, 99_999)})::text, 5, '0')`],
    ...codes.map((name, index): [string, object, string] => [name, text, word(20 + index, 3 + index ** 2)]),
    ...names.map((name, index): [string, object, string] => [
      name,
      text,
      word(40 + index, 30_000 >> (2 * index)),
    ]),
  ];
  const contract = {
    name: "tickets",
    columns: Object.fromEntries(columns.map(([name, settings]) => [name, settings])),
  };
  writeFileSync(`${stem}.yml`, JSON.stringify(contract));
  const cells = columns.map(([name, , value]) => raw(`${value} as ${name}`));
  await duckdb.query(sql`copy (select ${cells} from range(${rows}) t(i)) to ${`${stem}.csv`}`);
}

/** As Excel saves it: shared strings, number cells, and dates as styled day numbers. */
export function writeWorkbook(path: string, header: string, lines: readonly string[]): Promise<void> {
  const strings = new Map<string, number>();
  const cellEnd = (text: string): string => {
    if (/^-?[\d.]+$/.test(text)) return `><v>${Number(text)}</v></c>`;
    if (/^\d{4}-/.test(text)) return ` s="1"><v>${Date.parse(`${text}Z`) / 864e5 + 25_569}</v></c>`;
    if (!strings.has(text)) strings.set(text, strings.size);
    return ` t="s"><v>${strings.get(text)}</v></c>`;
  };
  const rows = [header, ...lines].map((line, index) => {
    const cells = line
      .split(",")
      .map((text, field) => `<c r="${"ABCDE"[field]}${index + 1}"${cellEnd(text)}`);
    return `<row r="${index + 1}" spans="1:5">${cells.join("")}</row>`;
  });
  const relations = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
  const links = [
    ["worksheet", "worksheets/sheet1"],
    ["styles", "styles"],
    ["sharedStrings", "sharedStrings"],
  ].map(([type, part]) => `<Relationship Id="${type}" Type="${relations}/${type}" Target="${part}.xml"/>`);
  return writeZip(path, {
    "[Content_Types].xml": "<Types/>",
    "_rels/.rels": `<Relationships><Relationship Id="main" Type="${relations}/officeDocument" Target="xl/workbook.xml"/></Relationships>`,
    "xl/workbook.xml": `<workbook xmlns:r="${relations}"><sheets><sheet name="Sheet1" sheetId="1" r:id="worksheet"/></sheets></workbook>`,
    "xl/_rels/workbook.xml.rels": `<Relationships>${links.join("")}</Relationships>`,
    "xl/styles.xml": '<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="22"/></cellXfs></styleSheet>',
    "xl/sharedStrings.xml": `<sst>${[...strings.keys()].map((text) => `<si><t>${text}</t></si>`).join("")}</sst>`,
    "xl/worksheets/sheet1.xml": `<worksheet><sheetData>${rows.join("")}</sheetData></worksheet>`,
  });
}

async function writeZip(path: string, members: Record<string, string | Readable>): Promise<void> {
  const zip = new ZipWriter(Writable.toWeb(createWriteStream(path)), { useWebWorkers: false });
  for (const [name, content] of Object.entries(members))
    await zip.add(
      name,
      typeof content === "string" ? new TextReader(content) : (Readable.toWeb(content) as ReadableStream),
    );
  await zip.close();
}
