import { UsageError } from "../errors.js";
import { fold, quotedList } from "../text.js";

/** A row of a lookup table. */
export interface Label {
  codigo: string;
  descricao: string | null;
}

// biome-ignore format: a table
const STATES: Record<string, string> = {
  AC: "Acre", AL: "Alagoas", AM: "Amazonas", AP: "Amapá", BA: "Bahia", CE: "Ceará", DF: "Distrito Federal",
  ES: "Espírito Santo", GO: "Goiás", MA: "Maranhão", MG: "Minas Gerais", MS: "Mato Grosso do Sul", MT: "Mato Grosso",
  PA: "Pará", PB: "Paraíba", PE: "Pernambuco", PI: "Piauí", PR: "Paraná", RJ: "Rio de Janeiro",
  RN: "Rio Grande do Norte", RO: "Rondônia", RR: "Roraima", RS: "Rio Grande do Sul", SC: "Santa Catarina",
  SE: "Sergipe", SP: "São Paulo", TO: "Tocantins", EX: "Exterior",
};

const STATUSES: Record<string, string> = {
  "01": "nula",
  "02": "ativa",
  "03": "suspensa",
  "04": "inapta",
  "05": "ativa não regular",
  "08": "baixada",
};

/** The register's text is Latin-1, so these are all its letters with accents. */
const ACCENTED: string[] = Array.from({ length: 64 }, (_, index) => String.fromCharCode(0xc0 + index));

/** Only the letters and digits, without case or accents. */
function bare(text: string): string {
  return fold(text).replace(/[^a-z\d]/g, "");
}

/** A whole CNPJ, or a company's 8 characters. Zeros that a spreadsheet dropped from the front are put back. */
export function cnpjOf(text: string): string {
  const characters = bare(text).toUpperCase();
  const isCut = /\/\s*\w{0,4}\W*$/.test(text);
  if (/^\d{1,8}$|^\w{8}$/.test(characters) && !isCut) return characters.padStart(8, "0");
  if (/^\d{9,13}$|^\w{12}\d\d$/.test(characters) && !isCut) return characters.padStart(14, "0");
  throw new UsageError(
    `--cnpj takes a whole CNPJ, such as 11.222.333/0001-81, or its first 8 characters; got "${text}".`,
  );
}

export function stateOf(text: string): string {
  const found = Object.entries(STATES).find((names) => names.some((name) => bare(name) === bare(text)));
  if (found) return found[0];
  throw new UsageError(`--uf takes a state, such as SP or Bahia; got "${text}".`);
}

export function statusOf(text: string): string {
  const wanted = bare(text).replace(/[ao]s?$/, "a");
  const found = Object.entries(STATUSES).find(
    ([code, name]) => wanted.padStart(2, "0") === code || wanted === bare(name),
  );
  if (found) return found[0];
  throw new UsageError(`--situacao takes ${Object.values(STATUSES).join(", ")}, or a code; got "${text}".`);
}

/** The codes of all towns of this name. A code counts even if the month's list lacks it. */
export function townsOf(text: string, towns: readonly Label[]): string[] {
  const wanted = bare(text);
  if (/^\d{1,4}$/.test(wanted)) return [wanted.padStart(4, "0")];
  if (/^\d+$/.test(wanted))
    throw new UsageError(
      `--municipio takes a name or Receita's 4-digit code, which is not IBGE's; got "${text}".`,
    );
  const found = towns.filter(({ descricao }) => bare(descricao ?? "") === wanted);
  if (found.length > 0) return found.map(({ codigo }) => codigo);
  const near = towns.flatMap(({ descricao }) =>
    descricao && wanted && bare(descricao).includes(wanted) ? descricao : [],
  );
  const advice =
    near.length > 0
      ? `Did you mean ${quotedList([...new Set(near)], 5)}?`
      : "Give its whole name, and its state with --uf.";
  throw new UsageError(`No town is named "${text}". ${advice}`);
}

/** The codes that start with these digits, or whose description has all these words. */
export function activitiesOf(text: string, activities: readonly Label[]): string[] {
  const digits = /^\d+$/.test(bare(text)) ? bare(text) : undefined;
  if (digits?.length === 7) return [digits];
  const words = fold(text).match(/[a-z\d]+/g) ?? [text];
  const found = activities.filter(({ codigo, descricao }) =>
    digits
      ? codigo.startsWith(digits) || codigo === `0${digits}`
      : words.every((word) => bare(descricao ?? "").includes(word)),
  );
  if (found.length > 0) return found.map(({ codigo }) => codigo);
  throw new UsageError(
    `No activity matches "${text}". Give a code such as 6201-5/01, the start of one, or words of its description.`,
  );
}

/** A regular expression, for DuckDB and PostgreSQL, that finds these words in order, whatever their case, accents and punctuation. */
export function namePattern(text: string): string {
  const words = fold(text)
    .split(" ")
    .filter((word) => bare(word) !== "")
    .map((word) =>
      (word.match(/[a-z\d]+/g) ?? [])
        .map((run) => [...run].map(anySpelling).join("[-./'&]?"))
        .join("[^a-zA-Z0-9]*"),
    );
  if (words.length === 0) throw new UsageError(`--nome takes letters or digits; got "${text}".`);
  return `(?s).*${words.join(".*")}.*`;
}

function anySpelling(letter: string): string {
  return `[${letter}${letter.toUpperCase()}${ACCENTED.filter((each) => fold(each) === letter).join("")}]`;
}

/** A day as YYYYMMDD. A month or a year stands for its first day. */
export function dayOf(text: string): string {
  const parts = text
    .trim()
    .replace(/^(\d{4})(\d\d)(\d\d)$/, "$1-$2-$3")
    .split(/[-/.]/);
  const [year = "", month = "1", day = "1"] = parts[0]?.length === 4 ? parts : parts.reverse();
  const iso = `${year}-${month.padStart(2, "0")}-${day.padStart(2, "0")}`;
  if (parts.length <= 3 && new Date(iso).toJSON()?.startsWith(iso)) return iso.replaceAll("-", "");
  throw new UsageError(`--aberta-desde takes a day, such as 2026-01-31 or 31/01/2026; got "${text}".`);
}
