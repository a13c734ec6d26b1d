import { cpSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { vi } from "vitest";
import { type BuildOptions, init } from "../../src/index.js";
import { DuckDbEngine, openDuckDb } from "../../src/runtime/duckdb.js";
import { select } from "../../src/runtime/engine.js";
import { raw } from "../../src/sql/sql.js";
import type { EngineName } from "../models/support.js";
import { freshDestination, psql } from "../support/destinations.js";
import { folder } from "../support/files.js";

/** A copy of the pack on an empty database, with or without the sample files as its data. */
export async function pack(engine: EngineName, { samples = false } = {}) {
  const dir = join(folder(), "ted (copy)");
  await init("ted", dir);
  if (samples) cpSync(join(dir, "samples"), join(dir, "data"), { recursive: true });
  const address = engine === "postgres" ? await freshDestination(engine) : join(dir, "ted.duckdb");
  if (engine === "postgres") {
    const { hostname, port, pathname } = new URL(address);
    const env = { PGHOST: hostname, PGPORT: port, PGUSER: "postgres", PGDATABASE: pathname.slice(1) };
    for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  }
  const query = async (text: string) => {
    if (engine === "postgres") return psql(address, text);
    const instance = await openDuckDb(address);
    const connection = await DuckDbEngine.connect(instance);
    return select(connection, raw(text)).finally(() => connection.close().then(() => instance.closeSync()));
  };
  const options: BuildOptions = { projectDir: dir, target: engine, vars: { duckdb_path: address } };
  const lines = async (text: string) => (await query(text)).map((row) => Object.values(row).join("|"));
  const save = (path: string, text: string) => writeFileSync(join(dir, "data", path), text);
  return { dir, options, query, lines, save };
}

/** Raw tables as another loader leaves them: all text, with few of the columns. */
const RAW_TABLES = {
  "transfere_gov.programas": "id_programa aa_ano_programa",
  "transfere_gov.planos_acao":
    "id_plano_acao id_programa vl_total_plano_acao dt_inicio_vigencia in_forma_execucao_direta sq_instrumento",
  "transfere_gov.notas_de_credito": "id_nota id_plano_acao tx_numero_nota cd_ug_emitente_nota",
  "siafi.nc_tesouro_pre_2026":
    "nc nc_transferencia ptres nc_evento nc_valor_linha movimento_liquido_moeda_origem",
  "siafi.nc_tesouro_pos__2026":
    "nc nc_transferencia ptres tipo_nc valor_celula total_lista emissao_dia emissao_mes emissao_ano dc",
  "siafi.ne_tesouro":
    "emissao_mes emissao_dia ne_ccor ne_num_processo ne_info_complementar ne_ccor_descricao doc_observacao ne_ccor_ano_emissao fonte_recursos_detalhada_descricao despesas_empenhadas despesas_pagas",
};

export const CREATE_RAW = [
  "create schema transfere_gov; create schema siafi;",
  ...Object.entries(RAW_TABLES).map(
    ([table, columns]) =>
      `create table ${table} (${columns.replaceAll(" ", " text, ")} text, dt_ingest text default '2024-01-01 00:00:00');`,
  ),
].join("\n");

export function insert(table: string, ...rows: Record<string, string | null | undefined>[]) {
  const columns = [...new Set(rows.flatMap(Object.keys))];
  const literal = (value) => (value == null ? "null" : `'${value.replaceAll("'", "''")}'`);
  return `insert into ${table} (${columns}) values ${rows.map((row) => `(${columns.map((column) => literal(row[column]))})`)};\n`;
}

/** Makes an all-text raw table with just the columns that the rows have. */
export function rawTable(table: string, rows: Record<string, string>[]) {
  const columns = [...new Set(rows.flatMap(Object.keys))].map((name) => `${name} text`);
  return `drop table if exists ${table}; create table ${table} (${columns}); ${insert(table, ...rows)}`;
}
