import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { Writable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { crc32, createDeflateRaw } from "node:zlib";
import { UsageError } from "../errors.js";
import type { Workspace } from "../runtime/workspace.js";
import type { TypedColumn } from "../sql/column-type.js";
import { firstOf, id, type Sql, sql } from "../sql/sql.js";
import { grouped } from "../text.js";
import { NUMBER_FORMATS, styleOf, textCell, typedCell } from "./cells.js";

const MAX_ROWS = 1_048_575;
const DEFLATE = 8;

/** More is of no use to a person with a spreadsheet program. */
const MAX_SHEET_BYTES = 500e6;
const SCHEMAS = "http://schemas.openxmlformats.org";
const MAIN = `xmlns="${SCHEMAS}/spreadsheetml/2006/main"`;
const RELATIONS = `${SCHEMAS}/officeDocument/2006/relationships`;
const TYPES = "application/vnd.openxmlformats";

function relationships(targets: [type: string, path: string][]): string {
  const links = targets.map(
    ([type, path], index) =>
      `<Relationship Id="rId${index + 1}" Type="${RELATIONS}/${type}" Target="${path}"/>`,
  );
  return `<Relationships xmlns="${SCHEMAS}/package/2006/relationships">${links.join("")}</Relationships>`;
}

/** A workbook's own number formats start at this id. */
const FIRST_FORMAT = 164;
/** The ids that programs know General and Text by. */
const BUILT_IN: Record<string, number> = { General: 0, "@": 49 };
const FORMATS: { code: string; id: number }[] = Object.values(NUMBER_FORMATS).map((code, index) => ({
  code,
  id: BUILT_IN[code] ?? FIRST_FORMAT + index,
}));
const OWN_FORMATS: string[] = FORMATS.filter(({ id }) => id >= FIRST_FORMAT).map(
  ({ code, id }) => `<numFmt numFmtId="${id}" formatCode="${code}"/>`,
);

const PARTS: Record<string, string> = {
  "[Content_Types].xml": `<Types xmlns="${SCHEMAS}/package/2006/content-types">
<Default Extension="rels" ContentType="${TYPES}-package.relationships+xml"/>
<Override PartName="/xl/workbook.xml" ContentType="${TYPES}-officedocument.spreadsheetml.sheet.main+xml"/>
<Override PartName="/xl/styles.xml" ContentType="${TYPES}-officedocument.spreadsheetml.styles+xml"/>
<Override PartName="/xl/worksheets/sheet1.xml" ContentType="${TYPES}-officedocument.spreadsheetml.worksheet+xml"/>
</Types>`,
  "_rels/.rels": relationships([["officeDocument", "xl/workbook.xml"]]),
  "xl/_rels/workbook.xml.rels": relationships([
    ["worksheet", "worksheets/sheet1.xml"],
    ["styles", "styles.xml"],
  ]),
  "xl/styles.xml": `<styleSheet ${MAIN}>
<numFmts count="${OWN_FORMATS.length}">${OWN_FORMATS.join("")}</numFmts>
<fonts count="2"><font><sz val="11"/><name val="Calibri"/></font><font><b/><sz val="11"/><name val="Calibri"/></font></fonts>
<fills count="3"><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill>
<fill><patternFill patternType="solid"><fgColor rgb="FFFFD9D6"/></patternFill></fill></fills>
<borders count="1"><border/></borders>
<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>
<cellXfs count="${FORMATS.length + 2}">${FORMATS.map(({ id }) => `<xf numFmtId="${id}" fontId="0" fillId="0" borderId="0" xfId="0" applyNumberFormat="1"/>`).join("")}
<xf numFmtId="49" fontId="0" fillId="2" borderId="0" xfId="0" applyNumberFormat="1" applyFill="1"/>
<xf numFmtId="49" fontId="1" fillId="0" borderId="0" xfId="0" applyNumberFormat="1" applyFont="1"/></cellXfs>
</styleSheet>`,
};

export interface Sheet {
  name: string;
  rows: Sql;
  /** A text cell is coloured where `isMarked` holds. */
  columns: readonly (TypedColumn & { isMarked?: Sql })[];
  /** The number of rows, if it is known. */
  count?: number;
  /** What to do when the rows do not fit. */
  advice: string;
}

/** Writes a query as one sheet, and returns the number of rows. */
export async function writeWorkbook(
  output: Writable,
  { name: sheetName, rows, columns, count = 0, advice }: Sheet,
  { duckdb, scratch, options }: Workspace,
): Promise<number> {
  const tooLarge = new UsageError(
    `These rows do not fit a workbook, which holds ${grouped(MAX_ROWS)} rows or 500 MB. ${advice}`,
  );
  if (count > MAX_ROWS) throw tooLarge;
  const body = scratch.path("sheet.xml");
  const cells = columns.map(({ isMarked, ...column }, index) => {
    const style = isMarked && firstOf([[isMarked, sql`${styleOf("marked")}`]], sql`${styleOf("text")}`);
    return cellXml(index, sql`dq_sheet_row`, typedCell(column, style));
  });
  const { changed } = await duckdb.query(sql`copy (select ${rowXml(sql`dq_sheet_row`, cells)}
      from (select *, cast(row_number() over () + 1 as varchar) as dq_sheet_row from (${rows}) limit ${MAX_ROWS + 1}))
    to ${body} (format csv, header false, quote '', escape '', use_tmp_file false)`);
  if (changed > MAX_ROWS || (await stat(body)).size > MAX_SHEET_BYTES) throw tooLarge;
  const titles = columns.map(({ name }, index) =>
    cellXml(index, sql`1`, textCell(sql`${name}`, sql`${styleOf("header")}`)),
  );
  const lengths = columns.map(({ name }) => sql`max(length(cast(${id(name)} as varchar)))`);
  const [header, ...longest] = (
    await duckdb.query(sql`select ${rowXml(sql`1`, titles)}, ${lengths} from (from (${rows}) limit 1000)`)
  ).rows[0] as [string, ...(number | null)[]];
  const widths = columns.map(({ name, type }, index) => {
    const width = Math.min(60, Math.max(name.length + 2, longest[index] ?? 0) + 3);
    return `<col min="${index + 1}" max="${index + 1}" width="${width}" style="${styleOf(type === "text" ? "text" : "general")}" customWidth="1"/>`;
  });
  async function* sheet(): AsyncGenerator<Buffer> {
    yield Buffer.from(`<worksheet ${MAIN}><sheetViews><sheetView workbookViewId="0">
<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews>
<cols>${widths.join("")}</cols><sheetData>${header}`);
    yield* createReadStream(body, { highWaterMark: 1 << 20, signal: options.signal });
    yield Buffer.from(
      `</sheetData><autoFilter ref="A1:${letters(columns.length - 1)}${changed + 1}"/></worksheet>`,
    );
  }

  await writeParts(output, sheetName, sheet());
  return changed;
}

async function writeParts(output: Writable, sheetName: string, sheet: AsyncIterable<Buffer>): Promise<void> {
  let [uncompressedSize, signature] = [0, 0];
  async function* measured(): AsyncGenerator<Buffer> {
    for await (const chunk of sheet) {
      uncompressedSize += chunk.length;
      signature = crc32(chunk, signature);
      yield chunk;
    }
  }
  // At this level zlib is several times faster than the zip library, for a file that is little larger.
  const deflated = await pipeline(measured(), createDeflateRaw({ level: 2, chunkSize: 1 << 18 }), buffer);

  const { TextReader, Uint8ArrayReader, ZipWriter } = await import("@zip.js/zip.js");
  const zip = new ZipWriter(Writable.toWeb(output), {
    zip64: false,
    useWebWorkers: false,
    extendedTimestamp: false,
  });
  const book = `<workbook ${MAIN} xmlns:r="${RELATIONS}"><sheets><sheet name="${sheetName}" sheetId="1" r:id="rId1"/></sheets></workbook>`;
  for (const [name, xml] of Object.entries({ ...PARTS, "xl/workbook.xml": book }))
    await zip.add(name, new TextReader(xml));
  await zip.add("xl/worksheets/sheet1.xml", new Uint8ArrayReader(new Uint8Array(deflated)), {
    passThrough: true,
    compressionMethod: DEFLATE,
    uncompressedSize,
    signature,
  });
  await zip.close();
}

function letters(column: number): string {
  return (column < 26 ? "" : letters(Math.floor(column / 26) - 1)) + String.fromCharCode(65 + (column % 26));
}

function rowXml(row: Sql, cells: readonly Sql[]): Sql {
  return sql`concat('<row r="', ${row}, '">', ${cells}, '</row>')`;
}

function cellXml(column: number, row: Sql, content: Sql): Sql {
  return sql`${`<c r="${letters(column)}`}, ${row}, ${content}`;
}
