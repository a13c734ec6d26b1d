import { readFileSync } from "node:fs";
import { join } from "node:path";
import { TABLES } from "../../src/cnpj/layout.js";
import { type CnpjLoadOptions, cnpjLoad } from "../../src/cnpj/load.js";
import { readContract } from "../../src/contract/yaml.js";
import { memberName } from "../../src/demo/cnpj-month.js";
import { checkDigits } from "../../src/demo/cnpj-records.js";
import { writeZip } from "../../src/demo/zip-writer.js";
import { folder } from "./files.js";

type Cells = Record<string, string>;

/** A record as Receita writes it. */
export const record = (...cells: string[]) => `${cells.map((cell) => `"${cell}"`).join(";")}\n`;

async function recordOf(table: string, usual: Cells) {
  const names = (await readContract(`packs/cnpj/${table}.yml`)).columns.map(({ name }) => name);
  return (cells: Cells = {}) => {
    const unknown = Object.keys(cells).find((name) => !names.includes(name));
    if (unknown) throw new Error(`${table} has no column ${unknown}.`);
    const all: Cells = { cnpj_basico: "11222333", ...usual, ...cells };
    all.cnpj_dv ??= String(checkDigits(`${all.cnpj_basico}${all.cnpj_ordem}`)).padStart(2, "0");
    return record(...names.map((name) => all[name] ?? ""));
  };
}

/** Each takes the cells that differ from an ordinary record of the company 11222333. */
export const empresa = await recordOf("empresas", {
  razao_social: "ACME LTDA",
  natureza_juridica: "2062",
  qualificacao_responsavel: "49",
  capital_social: "15000,00",
  porte: "01",
});
export const estabelecimento = await recordOf("estabelecimentos", {
  cnpj_ordem: "0001",
  identificador_matriz_filial: "1",
  situacao_cadastral: "02",
  data_situacao_cadastral: "20200301",
  motivo_situacao_cadastral: "00",
  data_inicio_atividade: "20200301",
  cnae_fiscal_principal: "0111301",
  bairro: "CENTRO",
  cep: "01001000",
  uf: "SP",
  municipio: "7107",
});
export const socio = await recordOf("socios", {
  identificador_de_socio: "2",
  nome_socio: "FULANO",
  cnpj_cpf_do_socio: "***123456**",
  qualificacao_do_socio: "49",
  data_entrada_sociedade: "20200301",
  faixa_etaria: "5",
  representante_legal: "***000000**",
  qualificacao_do_representante_legal: "00",
});
export const simples = await recordOf("dados_simples", {
  opcao_pelo_simples: "S",
  data_opcao_pelo_simples: "20200301",
  data_exclusao_do_simples: "00000000",
  opcao_pelo_mei: "N",
  data_opcao_pelo_mei: "00000000",
  data_exclusao_do_mei: "00000000",
});

const USUAL: Cells = {
  Cnaes: record("0111301", "Cultivo"),
  Motivos: record("00", "SEM MOTIVO"),
  Municipios: record("7107", "VILA ALTA"),
  Naturezas: record("2062", "Limitada"),
  Paises: record("249", "TERRA LONGE"),
  Qualificacoes: record("00", "Nenhuma") + record("49", "Administrador"),
  Empresas0: empresa(),
  Estabelecimentos0: estabelecimento(),
  Socios0: socio(),
  Simples: simples(),
};

/** A folder with a month's 37 zips. `texts` goes by zip, such as `Empresas2`; the others hold one company, or nothing. */
export async function monthWith(texts: Record<string, string | string[]> = {}, month = "2026-08") {
  const dir = folder();
  const writes = TABLES.flatMap((table) =>
    table.zips.map((zip, shard) => {
      const stem = zip.replace(".zip", "");
      const text = [texts[stem] ?? USUAL[stem] ?? ""].flat().join("");
      return writeZip(join(dir, zip), memberName(table, shard, month), [Buffer.from(text, "latin1")]);
    }),
  );
  await Promise.all(writes);
  return dir;
}

/** The pack without its limits on empty shards and falling counts, which the few rows of `monthWith` would trip. */
export const smallPack = folder(
  Object.fromEntries(
    TABLES.map(({ name }) => [
      `${name}.yml`,
      readFileSync(`packs/cnpj/${name}.yml`, "utf8")
        .replace("min_input_rows: 1", "min_input_rows: 0")
        .replace(/max_shrink: \d+%/, "max_shrink: 50%"),
    ]),
  ),
);

export const loadSmallMonth = (options: CnpjLoadOptions) => cnpjLoad({ pack: smallPack, ...options });
