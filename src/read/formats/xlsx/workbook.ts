import { posix } from "node:path";
import { getHeapStatistics } from "node:v8";
import { RefusedError } from "../../../errors.js";
import { memoryBytes } from "../../../runtime/memory.js";
import { zipMembers } from "../../inputs/zip.js";
import { SettingsError } from "../../settings-error.js";
import type { FormatInput } from "../format.js";
import { type NumberStyle, numberStyle } from "./cells.js";
import { damaged, Part } from "./parts.js";
import { readRichText, unescaped } from "./rich-text.js";
import { Sheet } from "./sheet.js";
import { SharedTexts } from "./texts.js";

/** The shared texts stay in memory, where they can take three times the size of their XML. */
const MEMORY_PER_TEXT_BYTE = 5;

interface Relationship {
  id: string;
  /** The last word of its type, such as `worksheet`. */
  type: string;
  target: string;
}

export interface Workbook {
  /** A chart on a tab of its own is no sheet. */
  sheets: Sheet[];
  /** Reads the texts that cells refer to by number. No row can be read before. */
  readTexts(): Promise<void>;
}

export async function openWorkbook(input: FormatInput): Promise<Workbook> {
  const { name, options } = input;
  const members = await zipMembers(await input.path(), name);
  const parts = new Map(
    members.map((member) => [partKey(member.name), new Part(member, name, options.signal)]),
  );
  const partAt = (path: string): Part | undefined => parts.get(partKey(path));

  const main = (await relationshipsOf("", partAt)).find(({ type }) => type === "officeDocument");
  const path = main?.target ?? "xl/workbook.xml";
  if (path.endsWith(".bin"))
    throw new RefusedError(`${name}: this is a binary workbook (.xlsb). Save it as .xlsx or CSV.`, {
      code: "unsupported",
    });
  const index = await readIndex(partAt(path));
  if (index.tabs.length === 0)
    throw new RefusedError(`${name}: this Office file has no sheets. Save its table as .xlsx or CSV.`, {
      code: "unsupported",
    });
  const links = await relationshipsOf(path, partAt);
  const linked = (kind: string): Part | undefined =>
    partAt(links.find(({ type }) => type === kind)?.target ?? `xl/${kind}.xml`);

  const shared = {
    is1904: index.is1904,
    styles: await readStyles(linked("styles")),
    strings: new SharedTexts(),
  };
  const linkById = new Map(links.map((link) => [link.id, link]));
  const sheets = index.tabs.flatMap(({ title, id }) => {
    const link = linkById.get(id);
    // Excel lists an old macro module as a sheet with no id.
    if (link ? link.type !== "worksheet" : id === "") return [];
    const part = link && partAt(link.target);
    if (!part) throw damaged(name, `the sheet "${title}" is missing`);
    return new Sheet(title, part, shared, input);
  });
  return { sheets, readTexts: () => readStrings(linked("sharedStrings"), shared.strings, input) };
}

/** Part names ignore letter case, and some programs write them with backslashes. */
function partKey(path: string): string {
  return path.replaceAll("\\", "/").replace(/^\//, "").toLowerCase();
}

async function relationshipsOf(
  path: string,
  partAt: (path: string) => Part | undefined,
): Promise<Relationship[]> {
  const { dir, base } = posix.parse(path);
  const found: Relationship[] = [];
  await partAt(posix.join(dir, "_rels", `${base}.rels`))?.parse((xml) => {
    if (xml.name !== "Relationship") return;
    const { Id: id = "", Type = "", Target = "" } = xml.attributes();
    found.push({
      id,
      type: posix.basename(Type),
      target: posix.resolve("/", dir, Target.replaceAll("\\", "/")),
    });
  });
  return found;
}

async function readIndex(
  part: Part | undefined,
): Promise<{ tabs: { title: string; id: string }[]; is1904: boolean }> {
  const tabs: { title: string; id: string }[] = [];
  let is1904 = false;
  await part?.parse((xml) => {
    if (xml.name === "workbookPr") is1904 ||= /^(1|true)$/i.test(xml.attribute("date1904") ?? "");
    if (xml.name !== "sheet") return;
    const [, id = ""] = Object.entries(xml.attributes()).find(([key]) => /(^|:)id$/.test(key)) ?? [];
    tabs.push({ title: unescaped(xml.attribute("name") ?? ""), id });
  });
  return { tabs, is1904 };
}

/** By a cell's style number. */
async function readStyles(part: Part | undefined): Promise<NumberStyle[]> {
  const patterns = new Map<number, string>();
  const formatIds: number[] = [];
  await part?.parse((xml) => {
    const { name: list, depth } = xml;
    if (list !== "numFmts" && list !== "cellXfs") return;
    while (xml.next(depth)) {
      const id = Number(xml.attribute("numFmtId") ?? 0);
      if (xml.name === "xf") formatIds.push(id);
      else if (xml.name === "numFmt") patterns.set(id, xml.attribute("formatCode") ?? "");
      // Hancom Cell writes some styles twice: as a `Choice` for itself, and as a `Fallback` for other programs.
      else if (xml.name === "Choice") xml.content();
    }
  });
  const styles = new Map([...new Set(formatIds)].map((id) => [id, numberStyle(patterns.get(id) ?? id)]));
  return formatIds.map((id) => styles.get(id) as NumberStyle);
}

async function readStrings(
  part: Part | undefined,
  strings: SharedTexts,
  { name, options }: FormatInput,
): Promise<void> {
  const room =
    Math.min(memoryBytes(options.memory), getHeapStatistics().heap_size_limit) / MEMORY_PER_TEXT_BYTE;
  if (part && part.size > room) {
    throw new SettingsError(
      `${name}: the workbook's texts take ${Math.ceil(part.size / 1e6)} MB, and this run has memory for ${Math.floor(room / 1e6)} MB`,
      "Raise --memory, or save the sheet as CSV.",
      { code: "too_large" },
    );
  }
  await part?.parse(
    (xml) => {
      if (xml.name === "si") strings.add(readRichText(xml));
    },
    { list: "sst", item: "si" },
  );
}
