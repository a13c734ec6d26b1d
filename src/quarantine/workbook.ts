import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { Writable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { crc32, createDeflateRaw } from "node:zlib";
import { UsageError } from "../errors.js";
import type { Workspace } from "../runtime/workspace.js";
import { firstOf, id, type Sql, sql } from "../sql/sql.js";
import { grouped } from "../text.js";

/** Excel takes 32,767 UTF-16 units in a cell, and a character may take two. */
export const MAX_CELL_LENGTH = 16_000;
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

/** Positions in the list of cell formats. Number format 49 is Text, under which what is typed stays as typed. */
const STYLE = { text: 1, marked: 2, header: 3 };

const PARTS: Record<string, string> = {
  "[Content_Types].xml": `<Types xmlns="${SCHEMAS}/package/2006/content-types">
<Default Extension="rels" ContentType="${TYPES}-package.relationships+xml"/>
<Override PartName="/xl/workbook.xml" ContentType="${TYPES}-officedocument.spreadsheetml.sheet.main+xml"/>
<Override PartName="/xl/styles.xml" ContentType="${TYPES}-officedocument.spreadsheetml.styles+xml"/>
<Override PartName="/xl/worksheets/sheet1.xml" ContentType="${TYPES}-officedocument.spreadsheetml.worksheet+xml"/>
</Types>`,
  "_rels/.rels": relationships([["officeDocument", "xl/workbook.xml"]]),
  "xl/workbook.xml": `<workbook ${MAIN} xmlns:r="${RELATIONS}"><sheets><sheet name="quarantine" sheetId="1" r:id="rId1"/></sheets></workbook>`,
  "xl/_rels/workbook.xml.rels": relationships([
    ["worksheet", "worksheets/sheet1.xml"],
    ["styles", "styles.xml"],
  ]),
  "xl/styles.xml": `<styleSheet ${MAIN}>
<fonts count="2"><font><sz val="11"/><name val="Calibri"/></font><font><b/><sz val="11"/><name val="Calibri"/></font></fonts>
<fills count="3"><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill>
<fill><patternFill patternType="solid"><fgColor rgb="FFFFD9D6"/></patternFill></fill></fills>
<borders count="1"><border/></borders>
<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>
<cellXfs count="4"><xf numFmtId="0" fontId="0" fillId="0" borderId="0" xfId="0"/>
<xf numFmtId="49" fontId="0" fillId="0" borderId="0" xfId="0" applyNumberFormat="1"/>
<xf numFmtId="49" fontId="0" fillId="2" borderId="0" xfId="0" applyNumberFormat="1" applyFill="1"/>
<xf numFmtId="49" fontId="1" fillId="0" borderId="0" xfId="0" applyNumberFormat="1" applyFont="1"/></cellXfs>
</styleSheet>`,
};

/** Writes the text columns of a query as one sheet of text cells, and returns the number of rows. */
export async function writeWorkbook(
  output: Writable,
  rows: Sql,
  columns: readonly { name: string; isMarked: Sql }[],
  { duckdb, scratch, options }: Workspace,
): Promise<number> {
  const body = scratch.path("sheet.xml");
  const cells = columns.map(({ name, isMarked }, index) =>
    cellXml(index, sql`dq_row`, id(name), firstOf([[isMarked, sql`${STYLE.marked}`]], sql`${STYLE.text}`)),
  );
  const { changed } = await duckdb.query(sql`copy (select ${rowXml(sql`dq_row`, cells)}
      from (select *, cast(row_number() over () + 1 as varchar) as dq_row from (${rows}) limit ${MAX_ROWS + 1}))
    to ${body} (format csv, header false, quote '', escape '', use_tmp_file false)`);
  if (changed > MAX_ROWS || (await stat(body)).size > MAX_SHEET_BYTES) {
    throw new UsageError(
      `These rows do not fit a workbook, which holds ${grouped(MAX_ROWS)} rows or 500 MB. Export a .csv file, or fewer rows with --batch or --rule.`,
    );
  }
  const titles = columns.map(({ name }, index) => cellXml(index, sql`1`, sql`${name}`, sql`${STYLE.header}`));
  const lengths = columns.map(({ name }) => sql`max(length(${id(name)}))`);
  const [header, ...longest] = (
    await duckdb.query(sql`select ${rowXml(sql`1`, titles)}, ${lengths} from (from (${rows}) limit 1000)`)
  ).rows[0] as [string, ...(number | null)[]];
  const widths = columns.map(({ name }, index) => {
    const width = Math.min(60, Math.max(name.length + 2, longest[index] ?? 0) + 3);
    return `<col min="${index + 1}" max="${index + 1}" width="${width}" style="${STYLE.text}" customWidth="1"/>`;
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

  await writeParts(output, sheet());
  return changed;
}

async function writeParts(output: Writable, sheet: AsyncIterable<Buffer>): Promise<void> {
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
  for (const [name, xml] of Object.entries(PARTS)) await zip.add(name, new TextReader(xml));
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

function cellXml(column: number, row: Sql, text: Sql, style: Sql): Sql {
  const content = firstOf(
    [
      [sql`${text} is null`, sql`'"/>'`],
      [
        sql`strlen(${text}) > ${MAX_CELL_LENGTH} or regexp_matches(${text}, ${String.raw`[\x00-\x1f&<>\x{fffe}\x{ffff}]|_x|^ | $`})`,
        sql`'" t="inlineStr"><is><t xml:space="preserve">' || ${escaped(text)} || '</t></is></c>'`,
      ],
    ],
    sql`'" t="inlineStr"><is><t>' || ${text} || '</t></is></c>'`,
  );
  return sql`${`<c r="${letters(column)}`}, ${row}, '" s="', ${style}, ${content}`;
}

/** XML cannot hold most control characters, so a workbook writes them as `_x001F_`. */
function escaped(text: Sql): Sql {
  const short = firstOf(
    [[sql`length(${text}) > ${MAX_CELL_LENGTH}`, sql`substr(${text}, 1, ${MAX_CELL_LENGTH}) || '…'`]],
    text,
  );
  return sql`array_to_string(list_transform(string_split(regexp_replace(${short}, '_(x[0-9A-Fa-f]{4})', '_x005F_\\1', 'g'), ''),
    lambda mark: case when mark in ('&', '<', '>', chr(9), chr(10)) then printf('&#%d;', unicode(mark))
      when unicode(mark) < 32 or unicode(mark) in (65534, 65535) then printf('_x%04X_', unicode(mark)) else mark end), '')`;
}
