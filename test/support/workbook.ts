import { readFileSync, writeFileSync } from "node:fs";
import {
  TextReader,
  TextWriter,
  Uint8ArrayReader,
  Uint8ArrayWriter,
  ZipReader,
  ZipWriter,
} from "@zip.js/zip.js";
import { python } from "./python.js";

/** The first sheet's rows as objects, by the header in its first row, as openpyxl reads them. */
export async function sheetRows(path: string) {
  const script = `import json, sys, openpyxl
from openpyxl.utils.escape import unescape
rows = openpyxl.load_workbook(sys.argv[1]).active.values
print(json.dumps([[unescape(cell) if isinstance(cell, str) else cell for cell in row] for row in rows]))`;
  const data = JSON.parse(await python(script, path));
  return data.slice(1).map((row) => Object.fromEntries(row.map((cell, index) => [data[0][index], cell])));
}

/** Changes cells of an exported workbook in place, by their address. A number makes a number cell. */
export async function editCells(path: string, cells: Record<string, string | number>) {
  const zip = new ZipWriter(new Uint8ArrayWriter(), { useWebWorkers: false });
  for (const entry of await new ZipReader(
    new Uint8ArrayReader(new Uint8Array(readFileSync(path))),
  ).getEntries()) {
    if (entry.directory) continue;
    const xml = (await entry.getData(new TextWriter())).replace(
      /<c r="(\w+)"[^>]*?(?:\/>|>.*?<\/c>)/g,
      (old, address) => {
        const value = cells[address];
        if (value === undefined) return old;
        return typeof value === "number"
          ? `<c r="${address}"><v>${value}</v></c>`
          : `<c r="${address}" t="inlineStr"><is><t>${value}</t></is></c>`;
      },
    );
    await zip.add(entry.filename, new TextReader(xml));
  }
  writeFileSync(path, await zip.close());
}

type Cell = string | number | boolean | Date | { percent: number } | null | undefined;

/** A workbook with these sheets, whose numbers, booleans, dates and errors are typed cells. */
export async function workbook(sheets: Record<string, Cell[][]>) {
  const cellXml = (cell: Cell, address: string) => {
    if (cell === null || cell === undefined) return "";
    if (cell instanceof Date) return `<c r="${address}" s="1"><v>${cell.getTime() / 864e5 + 25_569}</v></c>`;
    if (typeof cell === "object") return `<c r="${address}" s="2"><v>${cell.percent}</v></c>`;
    if (typeof cell === "boolean") return `<c r="${address}" t="b"><v>${Number(cell)}</v></c>`;
    if (typeof cell === "string" && /^#.*[!A]$/.test(cell))
      return `<c r="${address}" t="e"><f>1/0</f><v>${cell}</v></c>`;
    if (typeof cell === "number") return `<c r="${address}"><v>${cell}</v></c>`;
    return `<c r="${address}" t="inlineStr"><is><t xml:space="preserve">${cell.replace(/[&<]/g, (mark) => `&#${mark.charCodeAt(0)};`)}</t></is></c>`;
  };
  const rowXml = (row: Cell[], index: number) =>
    `<row r="${index + 1}">${row.map((cell, field) => cellXml(cell, `${String.fromCharCode(65 + field)}${index + 1}`)).join("")}</row>`;
  const xml = Object.entries(sheets).map(([name, rows]) => [name, sheetXml(rows.map(rowXml).join(""))]);
  return workbookFrom(Object.fromEntries(xml));
}

const sheetXml = (rows: string, after = "") =>
  `<worksheet><sheetData>${rows}</sheetData>${after}</worksheet>`;

/** A workbook of one sheet, from the XML of its rows and of what follows them. Style 1 is a date and time. */
export function workbookOf(rows: string, after = "") {
  return workbookFrom({ Sheet1: sheetXml(rows, after) });
}

/** A workbook with this XML for each sheet, and for the cell styles. */
export function workbookFrom(
  sheets: Record<string, string>,
  styles = '<xf numFmtId="0"/><xf numFmtId="22"/><xf numFmtId="10"/>',
) {
  const relations = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
  const names = Object.keys(sheets);
  const parts = {
    "[Content_Types].xml": "<Types/>",
    "xl/workbook.xml": `<workbook xmlns:r="${relations}"><sheets>${names.map((name, n) => `<sheet name="${name}" sheetId="${n + 1}" r:id="s${n}"/>`).join("")}</sheets></workbook>`,
    "xl/_rels/workbook.xml.rels": `<Relationships><Relationship Id="styles" Type="${relations}/styles" Target="styles.xml"/>${names.map((_, n) => `<Relationship Id="s${n}" Type="${relations}/worksheet" Target="worksheets/sheet${n}.xml"/>`).join("")}</Relationships>`,
    "xl/styles.xml": `<styleSheet><cellXfs>${styles}</cellXfs></styleSheet>`,
    ...Object.fromEntries(names.map((name, n) => [`xl/worksheets/sheet${n}.xml`, sheets[name]])),
  };
  return zipped(parts);
}

export async function zipped(files: Record<string, string>) {
  const zip = new ZipWriter(new Uint8ArrayWriter(), { useWebWorkers: false });
  for (const [name, text] of Object.entries(files)) await zip.add(name, new TextReader(text));
  return zip.close();
}
