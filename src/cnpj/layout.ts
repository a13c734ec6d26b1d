import { UsageError } from "../errors.js";
import { fold } from "../text.js";

/** How Receita packs one table. */
export interface SourceTable {
  /** Also the name of its contract in the pack. */
  name: string;
  /** In the order in which they are read. */
  zips: string[];
  /** Text that the name of each zip's one member contains. */
  marker: string;
}

function table(name: string, stem: string, marker: string, shards?: number): SourceTable {
  const zips = shards ? Array.from({ length: shards }, (_, shard) => `${stem}${shard}.zip`) : [`${stem}.zip`];
  return { name, zips, marker };
}

/** In the order of loading. The lookup tables come first, since others refer to them. The largest table is read while the others are stored. */
export const TABLES: readonly SourceTable[] = [
  table("cnaes", "Cnaes", "CNAECSV"),
  table("motivos", "Motivos", "MOTICSV"),
  table("municipios", "Municipios", "MUNICCSV"),
  table("naturezas_juridicas", "Naturezas", "NATJUCSV"),
  table("paises", "Paises", "PAISCSV"),
  table("qualificacoes_socios", "Qualificacoes", "QUALSCSV"),
  table("dados_simples", "Simples", "SIMPLES"),
  table("socios", "Socios", "SOCIOCSV", 10),
  table("empresas", "Empresas", "EMPRECSV", 10),
  table("estabelecimentos", "Estabelecimentos", "ESTABELE", 10),
];

export const MONTH_NAME = /^\d{4}-(0[1-9]|1[0-2])$/;

export const ZIPS: readonly string[] = TABLES.flatMap(({ zips }) => zips);

/** The tables of these names, or all. */
export function pickTables(names: readonly string[] | undefined): readonly SourceTable[] {
  if (names === undefined) return TABLES;
  const wanted = names.map(fold);
  const unknown = wanted.find((name) => !TABLES.some((each) => each.name === name));
  if (unknown === undefined && wanted.length > 0) return TABLES.filter(({ name }) => wanted.includes(name));
  throw new UsageError(
    `There is no table "${unknown ?? ""}". Choose among ${TABLES.map(({ name }) => name).join(", ")}.`,
  );
}

/** The day of extraction in a member's name, such as D60808. Its year has one digit. */
export function stampOf(member: string): string | undefined {
  return /\.(D\d{5})/i.exec(member)?.[1]?.toUpperCase();
}
