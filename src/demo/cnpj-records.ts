import { CODES, DOMAINS, MAILBOXES, NAMES, UFS, WORDS } from "./cnpj-words.js";
import type { RecordWriter } from "./record-writer.js";

/** Invented records of the four large tables, with the source's quirks somewhat more often than it has them. */

const STREETS = ["RUA", "AVENIDA", "RODOVIA", "TRAVESSA", "ESTRADA", "ALAMEDA", "PRAÇA"];
const PARTS = ["CASA ", "SALA ", "APT ", "LOJA ", "LOTE 1;QUADRA ", "GALPÃO "];
const CAPITALS = ["0", "1000", "5000", "10000", "1", "3000", "20000", "100000"];
const STATUSES = ["08", "04", "03", "01"];
const SIZES = ["01", "05", "03"];

/** A company's root. Numbers are scattered, as in the source, and one in a thousand has a letter. */
export function rootOf(company: number): string {
  const digits = String(1e8 + ((company * 7_368_787) % 1e8)).slice(1);
  return company % 1000 === 999
    ? String.fromCharCode(65 + (company % 26)) + String(1e7 + Math.floor(company / 1000)).slice(1)
    : digits;
}

export function checkDigits(base: string): number {
  let first = 0;
  let second = 0;
  for (let index = 0; index < 12; index++) {
    const value = base.charCodeAt(index) - 48;
    first += value * (2 + ((11 - index) % 8));
    second += value * (2 + ((12 - index) % 8));
  }
  const digit = (sum: number): number => (sum % 11 < 2 ? 0 : 11 - (sum % 11));
  return 10 * digit(first) + digit(second + 2 * digit(first));
}

export function company(out: RecordWriter, row: number): void {
  out.text(rootOf(row)).next();
  if (out.chance(0.6))
    out
      .words(NAMES, 2 + out.below(3))
      .text(" ")
      .digits(out.below(1e9), 11);
  else out.words(WORDS, 2 + out.below(3)).text(out.chance(0.002) ? " CONSTRUÇÕES LTDA" : " LTDA");
  out.next().pick(CODES.naturezas_juridicas).next();
  (out.chance(0.001) ? out.text("36") : out.pick(CODES.qualificacoes_socios)).next();
  if (out.chance(0.0002)) out.text("999999999999,00");
  else if (out.chance(0.9)) out.pick(CAPITALS).text(",00");
  else out.number(out.below(5e6)).text(",").digits(out.below(100), 2);
  out.next().pick(SIZES).next();
  if (out.chance(0.001)) out.text("UNIÃO");
}

/** The first rows are each company's head office, and the rest are branches. */
export function establishment(out: RecordWriter, row: number, companies: number): void {
  const isHead = row < companies;
  const root = rootOf(row % companies);
  const order = isHead ? "0001" : "0002";
  out
    .text(root)
    .next()
    .text(order)
    .next()
    .digits(checkDigits(root + order), 2)
    .next();
  out.text(isHead ? "1" : "2").next();
  if (out.chance(0.35)) out.words(WORDS, 1 + out.below(3));
  const isActive = out.chance(0.4);
  const isAbroad = out.chance(0.0024);
  const start = 2024 - out.skewed(58);
  (isActive ? out.next().text("02") : out.next().pick(STATUSES)).next();
  (out.chance(0.0016) ? out.text("0") : out.date(start + 1 + out.below(2025 - start))).next();
  (isActive ? out.text("00") : out.chance(0.0005) ? out.text("32") : out.pick(CODES.motivos)).next();
  if (isAbroad) out.pick(WORDS);
  out.next();
  if (isAbroad) country(out);
  out.next().date(start).next().pick(CODES.cnaes).next();
  for (let left = out.chance(0.5) ? 1 + out.skewed(11) : 0; left > 0; left--)
    out.pick(CODES.cnaes).text(left > 1 ? "," : "");
  address(out.next(), isAbroad);
  for (const share of PHONE_SHARES) {
    if (out.chance(share))
      out
        .next()
        .number(11 + out.skewed(88))
        .next()
        .number(2e7 + out.below(8e7));
    else out.next().next();
  }
  out.next();
  if (out.chance(0.7)) out.pick(MAILBOXES).pick(MAILBOXES).pick(DOMAINS);
  if (out.chance(0.0005)) out.next().text("EM LIQUIDACAO").next().date(2025);
  else out.next().next();
}

const PHONE_SHARES = [0.82, 0.08, 0.12];

function address(out: RecordWriter, isAbroad: boolean): void {
  out
    .pick(STREETS)
    .next()
    .words(NAMES, 1 + out.below(3))
    .next();
  (out.chance(0.1) ? out.text("S/N") : out.number(1 + out.skewed(5000))).next();
  if (out.chance(0.4))
    out
      .pick(PARTS)
      .text(out.chance(0.00001) ? "\0" : "")
      .number(1 + out.skewed(900));
  out
    .next()
    .words(WORDS, 1 + out.below(2))
    .next();
  const town = out.skewed(CODES.municipios.length - 1);
  if (out.chance(0.001)) out.number(1e6 + out.below(9e6));
  else if (!isAbroad) out.digits(out.chance(0.0002) ? 0 : 1e6 + town * 17_000 + out.skewed(9000), 8);
  out.next().text(isAbroad ? "EX" : (UFS[town % UFS.length] as string));
  out.next().text(isAbroad ? "9707" : (CODES.municipios[town] as string));
}

function country(out: RecordWriter): void {
  if (out.chance(0.1)) out.text(out.chance(0.5) ? "367" : "15");
  else out.pick(CODES.paises);
}

export function partner(out: RecordWriter, row: number, companies: number): void {
  const kind = out.chance(0.97) ? "2" : out.chance(0.9) ? "1" : "3";
  out
    .text(rootOf((3 * (row >> 1)) % companies))
    .next()
    .text(kind)
    .next();
  out.words(kind === "1" ? WORDS : NAMES, 2 + out.below(3)).next();
  if (kind === "1") out.text(rootOf(out.below(companies)));
  if (kind === "2") maskedCpf(out);
  out
    .next()
    .pick(CODES.qualificacoes_socios)
    .next()
    .date(2025 - out.skewed(50))
    .next();
  if (kind === "3") country(out);
  if (out.next().chance(0.97)) out.text("***000000**").next().next().text("00");
  else maskedCpf(out).next().words(NAMES, 3).next().pick(CODES.qualificacoes_socios);
  out.next().number(kind === "2" ? 2 + out.below(8) : 0);
}

function maskedCpf(out: RecordWriter): RecordWriter {
  return out.text("***").digits(out.below(1e6), 6).text("**");
}

export function taxRegimes(out: RecordWriter, row: number): void {
  out.text(rootOf(row));
  const year = 2025 - out.skewed(18);
  for (let regime = 0; regime < 2; regime++) {
    const joined = regime === 0 || out.chance(0.7);
    const left = joined && out.chance(0.5);
    out
      .next()
      .text(joined && !left ? "S" : "N")
      .next();
    (joined ? out.date(year) : out.text("00000000")).next();
    if (left) out.date(year + 1 + out.below(2027 - year));
    else out.text("00000000");
  }
}
