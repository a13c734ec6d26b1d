import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { authoredText } from "../authored-file.js";
import { readDestination } from "../destination/open.js";
import { type OutOption, type QueryOptions, query } from "../destination/query.js";
import { noDestination, UsageError } from "../errors.js";
import type { ResultFile } from "../export/result-file.js";
import { PACKS_DIR } from "../package.js";
import { select } from "../runtime/engine.js";
import { withWorkspace } from "../runtime/workspace.js";
import type { Parameters } from "../sql/parameters.js";
import { id, sql } from "../sql/sql.js";
import {
  activitiesOf,
  cnpjOf,
  dayOf,
  type Label,
  namePattern,
  stateOf,
  statusOf,
  townsOf,
} from "./search-terms.js";

/** One value, several with commas between them, or a list. A row needs to match only one. */
type Values = string | readonly string[];

export interface CnpjSearchOptions extends Omit<QueryOptions, "params"> {
  /** A whole CNPJ, or its first 8 characters for all of a company's establishments. */
  cnpj?: Values;
  /** Words of the legal or trade name, in their order. */
  nome?: string;
  /** A state's abbreviation or name. */
  uf?: Values;
  /** A town's name, or Receita's code for it. */
  municipio?: Values;
  /** The main activity: a code, the start of one, or words of its description. */
  cnae?: Values;
  /** Such as "ativa" or "02". */
  situacao?: Values;
  /** Opened on or after this day, such as "2026-01-31" or "31/01/2026". */
  abertaDesde?: string;
  /** A folder with an edited copy of the pack's `search.sql`. */
  pack?: string;
}

type Detail =
  | "razao_social"
  | "nome_fantasia"
  | "matriz_filial"
  | `${"situacao_cadastral" | "cnae_fiscal_principal" | "natureza_juridica" | "porte"}${"" | "_descricao"}`
  | "data_situacao_cadastral"
  | "data_inicio_atividade"
  | "cnae_fiscal_secundaria"
  | "capital_social"
  | "tipo_logradouro"
  | "logradouro"
  | "numero"
  | "complemento"
  | "bairro"
  | "cep"
  | "municipio"
  | "municipio_nome"
  | "uf"
  | "ddd_1"
  | "telefone_1"
  | "correio_eletronico";

/** An establishment with its company. Dates and the capital are exact text. */
export type Establishment = { cnpj: string } & Record<Detail, string | null>;

const NEEDED_TABLES = ["estabelecimentos", "empresas", "cnaes", "municipios", "naturezas_juridicas"];

/** The establishments that meet every filter, in the order of their CNPJ. With `out`, writes them to a file. */
export function cnpjSearch(options: CnpjSearchOptions & { out?: undefined }): Promise<Establishment[]>;
export function cnpjSearch(options: CnpjSearchOptions & OutOption): Promise<ResultFile>;
export async function cnpjSearch(
  options: CnpjSearchOptions & Partial<OutOption>,
): Promise<Establishment[] | ResultFile> {
  const { text, params } = await searchQuery(options);
  const { out, ...rest } = { ...options, params };
  return out === undefined ? query<Establishment>(text, rest) : query(text, { ...rest, out });
}

/** The pack's query, with the filters as the register spells them. */
export async function searchQuery(options: CnpjSearchOptions): Promise<{ text: string; params: Parameters }> {
  if (!options?.on) throw noDestination("what to search", "--on");
  const { nome, abertaDesde, pack = join(PACKS_DIR, "cnpj") } = options;
  const cnpj = codesOf("cnpj", options, cnpjOf);
  const plain = {
    cnpj,
    cnpj_basico: cnpj?.map((each) => each.slice(0, 8)) ?? null,
    nome: nome === undefined ? null : namePattern(nome),
    uf: codesOf("uf", options, stateOf),
    situacao: codesOf("situacao", options, statusOf),
    aberta_desde: abertaDesde === undefined ? null : dayOf(abertaDesde),
  };
  const { towns, activities } = await readLookups(options);
  const params = {
    ...plain,
    municipio: codesOf("municipio", options, (text) => townsOf(text, towns)),
    cnae: codesOf("cnae", options, (text) => activitiesOf(text, activities)),
  };
  if (Object.values(params).every((value) => value === null))
    throw new UsageError(
      "Give a filter: --cnpj, --nome, --uf, --municipio, --cnae, --situacao or --aberta-desde.",
    );
  const path = join(pack, "search.sql");
  return { text: authoredText(await readFile(path), path), params };
}

function codesOf(
  filter: "cnpj" | "uf" | "municipio" | "cnae" | "situacao",
  options: CnpjSearchOptions,
  resolve: (text: string) => string | string[],
): string[] | null {
  const given = options[filter];
  if (given === undefined) return null;
  // An activity's description may have commas of its own.
  const split = (text: string): string[] =>
    filter === "cnae" && /\p{L}/u.test(text) ? [text] : text.split(",");
  const texts = [given]
    .flat()
    .map(String)
    .flatMap(split)
    .filter((text) => text.trim() !== "");
  if (texts.length === 0) throw new UsageError(`--${filter} needs a value.`);
  return [...new Set(texts.flatMap(resolve))];
}

function readLookups(options: CnpjSearchOptions): Promise<Record<"towns" | "activities", Label[]>> {
  return withWorkspace(options, (workspace) =>
    readDestination(options.on, workspace, async (destination) => {
      const missing = NEEDED_TABLES.filter((name) => !destination.table({ name }));
      if (missing.length > 0)
        throw new UsageError(
          `${destination.label} lacks ${missing.join(", ")}. Run "crivo cnpj load" first, or name another destination with --on.`,
        );
      const read = async (table: string, filter?: Values): Promise<Label[]> =>
        filter === undefined
          ? []
          : select<Label>(await destination.engine(), sql`select codigo, descricao from ${id(table)}`);
      return {
        towns: await read("municipios", options.municipio),
        activities: await read("cnaes", options.cnae),
      };
    }),
  );
}
