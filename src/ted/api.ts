import { RefusedError } from "../errors.js";
import { type HttpClient, textOf } from "../http/client.js";
import { BadReply } from "../http/retry.js";
import { endOfValue, membersOf, skipSpace } from "../read/formats/json/scanner.js";
import { grouped, plural, withoutSecrets } from "../text.js";

export const TED_API = "https://api-publica.transferegov.gestao.gov.br/ted/";

/** The pack's raw tables, each with its endpoint. */
export const ENDPOINTS = {
  programas: "programas",
  planos_acao: "planos-acao",
  notas_de_credito: "notas-credito",
  programacao_financeira: "programacoes-financeiras",
} as const;

export type TedTable = keyof typeof ENDPOINTS;

/** The most that the service gives at once. */
const PAGE_SIZE = 1000;

interface Page {
  /** Each as one line of JSON. */
  records: string[];
  total: number;
}

/** All the records of a table, each as one line of JSON: exactly as many as the service announces. */
export async function readTable(http: HttpClient, baseUrl: string, table: TedTable): Promise<Set<string>> {
  const address = `${baseUrl.replace(/\/*$/, "/")}${ENDPOINTS[table]}`;
  const refuse = (cause: string): RefusedError =>
    new RefusedError(
      `${withoutSecrets(address)}: ${cause}. Nothing was saved. The service reloads daily, so try again later.`,
    );
  // A set, so that a page which repeats earlier records cannot make up the count.
  const records = new Set<string>();
  let announced: number | undefined;
  for (let number = 1; ; number++) {
    const url = `${address}?pagina=${number}&tamanho_da_pagina=${PAGE_SIZE}`;
    const page = await http.request({ url }, async (reply) => parsePage(await textOf(reply)));
    announced ??= page.total;
    if (page.total !== announced)
      throw refuse(`the total changed from ${grouped(announced)} to ${grouped(page.total)} between pages`);
    const before = records.size;
    for (const record of page.records) records.add(record);
    http.options.onProgress?.({
      kind: "progress",
      task: `fetching ${table}`,
      done: records.size,
      total: announced,
    });
    if (records.size === announced) return records;
    if (records.size === before || records.size > announced)
      throw refuse(`the service announced ${plural(announced, "record")} and gave ${grouped(records.size)}`);
  }
}

/** Records are cut from the text, so that a long number keeps its digits. */
export function parsePage(text: string): Page {
  let body: { data?: unknown; total_items?: unknown } | null;
  try {
    body = JSON.parse(text);
  } catch {
    throw new BadReply("the reply is not JSON");
  }
  if (!Array.isArray(body?.data) || !Number.isSafeInteger(body.total_items))
    throw new BadReply('the reply lacks "data" or "total_items", which the current Transferegov API sends');
  const bytes = Buffer.from(text);
  let at = 0;
  for (const { key, start } of membersOf(bytes)) if (JSON.parse(key) === "data") at = start;
  const records = body.data.map(() => {
    const start = skipSpace(bytes, at + 1);
    const end = endOfValue(bytes, start);
    at = skipSpace(bytes, end);
    // A line break within a JSON string is always escaped, so any other is layout.
    return bytes.toString("utf8", start, end).replace(/[\r\n]/g, "");
  });
  return { records, total: body.total_items as number };
}
