import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { beforeAll, describe, expect, test } from "vitest";
import { withDestination } from "../../src/destination/open.js";
import { listRecipes, type RecipeResult, recipe } from "../../src/index.js";
import { objectMaker, type Result } from "../../src/runtime/engine.js";
import { withWorkspace } from "../../src/runtime/workspace.js";
import { id, sql } from "../../src/sql/sql.js";
import {
  empresa,
  estabelecimento,
  loadSmallMonth,
  monthWith,
  record,
  simples,
  socio,
} from "../support/cnpj.js";
import { freshDestination, hasPostgres, KINDS, type Kind } from "../support/destinations.js";

const [ACME, RICH, ORPHAN] = ["11222333", "12ABC345", "99999999"];
const REPRESENTED = { representante_legal: "***654321**", nome_do_representante: "BELTRANA" };

const month = await monthWith({
  Cnaes: ["0111301", "6201501", "8888888", "0400000"].map((code) => record(code, `Atividade ${code}`)),
  Paises: [record("249", "TERRA LONGE"), record("367", "DO MÊS")],
  Qualificacoes: record("49", "Administrador"),
  Empresas0: [
    empresa(),
    empresa({ cnpj_basico: RICH, capital_social: "999999999999,00", qualificacao_responsavel: "36" }),
  ],
  Estabelecimentos0: [
    estabelecimento({ nome_fantasia: "LOJA", cnae_fiscal_secundaria: "6201501, 7777777,,6201501" }),
    estabelecimento({ cnpj_ordem: "0002", cnpj_dv: "00", identificador_matriz_filial: "2", cep: "00000000" }),
    estabelecimento({
      ...{ cnpj_basico: RICH, cnpj_ordem: "01DE", uf: "EX", municipio: "9707", cep: "       0" },
      ...{ pais: "150", motivo_situacao_cadastral: "32", cnae_fiscal_principal: "" },
    }),
    estabelecimento({ cnpj_basico: RICH, situacao_cadastral: "08", uf: "", pais: "8" }),
    estabelecimento({ cnpj_basico: ORPHAN, cep: "", data_inicio_atividade: "20300101" }),
  ],
  Socios0: [
    socio(),
    socio(),
    socio({
      nome_socio: "JOÃO",
      qualificacao_do_socio: "36",
      pais: "150",
      ...REPRESENTED,
      qualificacao_do_representante_legal: "77",
    }),
    socio({
      nome_socio: "JOÃO",
      faixa_etaria: "",
      representante_legal: "",
      qualificacao_do_representante_legal: "",
    }),
    socio({
      cnpj_basico: ORPHAN,
      identificador_de_socio: "1",
      nome_socio: "ACME",
      cnpj_cpf_do_socio: ACME,
      faixa_etaria: "0",
    }),
  ],
  Simples: [simples({ data_exclusao_do_simples: "20261231" }), simples({ cnpj_basico: "55555555" })],
});

// `mudancas` needs two months, and is tested with them.
const shipped = (await listRecipes()).filter(
  ({ name, path }) => path.includes("cnpj") && name !== "mudancas",
);
const built = {} as Record<Kind, { result: RecipeResult; tables: Record<string, Result> }>;

/** The tables of a run, with their rows in an order that no engine chose. */
function tablesOf(on: string, { recipes }: RecipeResult) {
  return withWorkspace({}, (workspace) =>
    withDestination(on, { access: "read" }, workspace, async (destination) => {
      const [engine, tables] = [await destination.engine(), {} as Record<string, Result>];
      for (const name of Object.values(recipes).flatMap((each) => Object.keys(each.tables))) {
        const result = await engine.query(sql`select * from ${id(name)}`);
        tables[name] = { ...result, rows: sorted(result.rows) };
      }
      return tables;
    }),
  );
}

const sorted = <T>(rows: T[]) => rows.toSorted((a, b) => (JSON.stringify(a) < JSON.stringify(b) ? -1 : 1));
function all(table: string) {
  const { columns, rows } = built.duckdb.tables[table] as Result;
  return rows.map(objectMaker(columns));
}
const columnsOf = (table: string) => Object.keys(all(table)[0] ?? {});
/** Each row as one line of these columns. */
const lines = (table: string, columns: string) =>
  all(table)
    .map((row) =>
      columns
        .split(" ")
        .map((column) => String(row[column]))
        .join(" "),
    )
    .sort();

beforeAll(async () => {
  for (const kind of KINDS) {
    const on = await freshDestination(kind);
    expect((await loadSmallMonth({ from: month, to: on })).status).toBe("published");
    const result = await recipe(
      shipped.map(({ name }) => name),
      { on },
    );
    built[kind] = { result, tables: await tablesOf(on, result) };
  }
}, 120_000);

describe.each(shipped)("$name", ({ name }) => {
  test("gives the same columns, types and rows on every destination", () => {
    for (const table of Object.keys(built.duckdb.result.recipes[name]?.tables ?? { none: 0 })) {
      expect(all(table).length).toBeGreaterThan(0);
      for (const kind of KINDS)
        expect(built[kind].tables[table], `${table} on ${kind}`).toEqual(built.duckdb.tables[table]);
    }
  });
});

test.skipIf(!hasPostgres)(
  "every file runs as it stands under psql -f, twice, with the same result",
  async () => {
    const on = await freshDestination("postgres");
    await loadSmallMonth({ from: month, to: on });
    const { result, tables } = built.postgres;
    const files = Object.keys(result.recipes)
      .flatMap((name) => [`packs/cnpj/recipes/${name}.sql`, `packs/cnpj/recipes/${name}.postgres.sql`])
      .filter((path) => existsSync(path));
    const flags = [...files, ...files].flatMap((path) => ["-f", path]);
    const env = { ...process.env, PGDATESTYLE: "German", PGCLIENTENCODING: "UTF8" };
    execFileSync("psql", [on, "-X", "-v", "ON_ERROR_STOP=1", ...flags], { stdio: "pipe", env });
    expect(await tablesOf(on, result)).toEqual(tables);
  },
);

test("reference_domains_enriched adds a code only where the month lacks it, and says where it is from", () => {
  const provenance = "codigo descricao source_kind is_supplemental confidence";
  expect(lines("motivos_enriched", provenance)).toEqual([
    "00 SEM MOTIVO receita_monthly false high",
    "32 Inexistente De Fato – Ade/Cosar serpro_dominio true medium",
  ]);
  expect(lines("qualificacoes_socios_enriched", provenance)).toEqual([
    "36 Gerente-Delegado receita_ods true high",
    "49 Administrador receita_monthly false high",
  ]);
  expect(new Set(lines("paises_enriched", "codigo")).size).toBe(19);
  expect(all("paises_enriched")).toHaveLength(19);
  expect(lines("paises_enriched", `${provenance} source_url`)).toEqual(
    expect.arrayContaining([
      "367 DO MÊS receita_monthly false high null",
      expect.stringMatching(/^150 JERSEY, ILHA DO CANAL serpro_dominio true medium https:.*pais\.csv$/),
    ]),
  );
});

test("reference_domain_labels has a row for each code", () => {
  expect(lines("portes_empresa", "codigo descricao source_kind")).toEqual([
    "00 NÃO INFORMADO receita_layout",
    "01 Microempresa serpro_dominio",
    "03 Empresa de Pequeno Porte serpro_dominio",
    "05 Demais serpro_dominio",
  ]);
  expect(lines("situacoes_cadastrais", "codigo")).toEqual(["01", "02", "03", "04", "05", "08"]);
  expect(all("indicadores_matriz_filial")).toMatchObject([
    { codigo: 1, descricao: "Matriz" },
    { codigo: 2, descricao: "Filial" },
  ]);
  expect(lines("identificadores_socio", "codigo descricao")).toEqual([
    "1 Pessoa Jurídica",
    "2 Pessoa Física",
    "3 Estrangeiro",
  ]);
  expect(lines("faixas_etarias", "codigo").join("")).toBe("0123456789");
});

test("empresa_detalhe keeps every establishment, and describes its codes", () => {
  expect(columnsOf("empresa_detalhe")).toHaveLength(4 + 6 + 27 + 6 + 9);
  expect(
    lines(
      "empresa_detalhe",
      "cnpj_basico cnpj_ordem razao_social opcao_pelo_simples pais_descricao municipio_nome",
    ),
  ).toEqual([
    "11222333 0001 ACME LTDA S null VILA ALTA",
    "11222333 0002 ACME LTDA S null VILA ALTA",
    "12ABC345 0001 ACME LTDA null null VILA ALTA",
    "12ABC345 01DE ACME LTDA null JERSEY, ILHA DO CANAL null",
    "99999999 0001 null null null VILA ALTA",
  ]);
  expect(all("empresa_detalhe").find(({ cnpj }) => cnpj === "12ABC34501DE35")).toMatchObject({
    natureza_juridica_descricao: "Limitada",
    qualificacao_responsavel_descricao: "Gerente-Delegado",
    porte_descricao: "Microempresa",
    identificador_matriz_filial_descricao: "Matriz",
    situacao_cadastral_descricao: "Ativa",
    motivo_situacao_cadastral_descricao: "Inexistente De Fato – Ade/Cosar",
    cnae_fiscal_principal_descricao: null,
  });
});

/** Each row as these columns, then the names of its flags that are not plainly false. */
const flagged = (table: string, columns: string) =>
  all(table)
    .map((row) =>
      [
        ...columns.split(" ").map((column) => String(row[column])),
        ...Object.keys(row).filter((name) => /(^|_)is_|missing$|aplica$/.test(name) && row[name] !== false),
      ].join(" "),
    )
    .sort();

test("data_quality_flags flags each establishment, never with NULL", () => {
  expect(flagged("data_quality_flags", "cnpj_basico cnpj_ordem cep_status")).toEqual([
    "11222333 0001 valid_shape",
    "11222333 0002 zero_sentinel",
    "12ABC345 0001 valid_shape pais_lookup_missing pais_enriched_lookup_missing capital_social_is_suspicious_sentinel",
    "12ABC345 01DE malformed is_exterior pais_lookup_missing motivo_lookup_missing capital_social_is_suspicious_sentinel",
    "99999999 0001 missing",
  ]);
});

test("estabelecimentos_clean nulls fillers beside the raw values", () => {
  expect(
    lines(
      "estabelecimentos_clean",
      "cnpj_basico cep_raw cep_clean capital_social_raw capital_social_clean is_exterior",
    ),
  ).toEqual([
    "11222333 00000000 null 15000.00 15000.00 false",
    "11222333 01001000 01001000 15000.00 15000.00 false",
    "12ABC345        0 null 999999999999.00 null true",
    "12ABC345 01001000 01001000 999999999999.00 null false",
    "99999999 null null null null false",
  ]);
});

test("cnae_secundaria_exploded trims, drops empties, and keeps repeats and unknown codes", () => {
  expect(lines("cnae_secundaria_exploded", "cnpj cnae_codigo")).toEqual([
    "11222333000181 6201501",
    "11222333000181 6201501",
    "11222333000181 7777777",
  ]);
});

test("cnaes_hierarquia gives no section to the filler or to an unknown division", () => {
  expect(lines("cnaes_hierarquia", "codigo secao divisao grupo classe")).toEqual([
    "0111301 A 01 011 0111-3",
    "0400000 null 04 040 0400-0",
    "6201501 J 62 620 6201-5",
    "8888888 null 88 888 8888-8",
  ]);
});

test("socios_identificados gives every row, twins too, an id of its own", () => {
  const ids = lines("socios_identificados", "socio_id").map((uuid) => uuid.replaceAll("-", ""));
  expect([ids.length, new Set(ids).size, columnsOf("socios_identificados").length]).toEqual([5, 5, 12]);
  for (const occurrence of [1, 2])
    expect(ids).toContain(
      createHash("md5").update(`${ACME}|2|***123456**|FULANO|18322|${occurrence}`).digest("hex"),
    );
  for (const table of ["socios_quality_flags", "socios_clean", "socios_detalhe"])
    expect(lines(table, "socio_id")).toEqual(lines("socios_identificados", "socio_id"));
});

test("socios_quality_flags never counts a representative's 00 as missing", () => {
  expect(flagged("socios_quality_flags", "cnpj_basico")).toEqual([
    ACME,
    `${ACME} pais_lookup_missing qualificacao_socio_lookup_missing qualificacao_representante_lookup_missing qualificacao_representante_enriched_lookup_missing`,
    `${ACME} representante_is_placeholder`,
    `${ACME} representante_is_placeholder`,
    `${ORPHAN} representante_is_placeholder faixa_etaria_nao_se_aplica`,
  ]);
});

test("socios_clean nulls placeholders beside the raw values", () => {
  const columns =
    "representante_legal_raw representante_legal_clean nome_do_representante_clean qualificacao_do_representante_legal_clean faixa_etaria_raw faixa_etaria_clean";
  expect(columnsOf("socios_clean")).toHaveLength(4 + 8 + 5);
  expect(lines("socios_clean", columns)).toEqual([
    "***000000** null null null 0 null",
    "***000000** null null null 5 5",
    "***000000** null null null 5 5",
    "***654321** ***654321** BELTRANA 77 5 5",
    "null null null null null null",
  ]);
});

test("socios_detalhe describes each partner's codes", () => {
  const descriptions = columnsOf("socios_detalhe").filter((name) => name.endsWith("_descricao"));
  expect(lines("socios_detalhe", `nome_socio ${descriptions.join(" ")}`)).toEqual([
    "ACME Pessoa Jurídica Administrador null null Não se aplica",
    "FULANO Pessoa Física Administrador null null 41 a 50 anos",
    "FULANO Pessoa Física Administrador null null 41 a 50 anos",
    "JOÃO Pessoa Física Administrador null null null",
    "JOÃO Pessoa Física Gerente-Delegado JERSEY, ILHA DO CANAL null 41 a 50 anos",
  ]);
});

test("empresas_busca_nome has the active head offices, with or without a company", () => {
  expect(
    lines(
      "empresas_busca_nome",
      "cnpj_basico cnpj_ordem razao_social nome_fantasia municipio_nome cnae_descricao",
    ),
  ).toEqual([
    "11222333 0001 ACME LTDA LOJA VILA ALTA Atividade 0111301",
    "12ABC345 01DE ACME LTDA null null null",
    "99999999 0001 null null VILA ALTA Atividade 0111301",
  ]);
});

test("empresas_busca_nome_counts counts each of them once in each kind", () => {
  expect(lines("empresas_busca_nome_counts", columnsOf("empresas_busca_nome_counts").join(" "))).toEqual([
    "uf EX null null null 1",
    "uf SP null null null 2",
    "uf_cnae EX null null null 1",
    "uf_cnae SP null null 0111301 2",
    "uf_municipio EX 9707 null null 1",
    "uf_municipio SP 7107 VILA ALTA null 2",
  ]);
});

test("quality_report counts each measure once", () => {
  expect(lines("check_digit_mismatches", "cnpj_basico cnpj_ordem cnpj_dv expected_dv")).toEqual([
    "11222333 0002 00 62",
  ]);
  expect(new Set(lines("quality_report", "table_name measure")).size).toBe(all("quality_report").length);
  expect(
    lines("quality_report", "table_name measure matching total").filter((line) => !/ 0 \d$/.test(line)),
  ).toEqual([
    "dados_simples exclusion_in_future 1 2",
    "dados_simples without_company 1 2",
    "empresas capital_sentinel 1 2",
    "empresas qualificacao_missing 1 2",
    "estabelecimentos abroad 1 5",
    "estabelecimentos cep_malformed 1 5",
    "estabelecimentos cep_null 1 5",
    "estabelecimentos cep_zero_sentinel 1 5",
    "estabelecimentos check_digits_invalid 1 5",
    "estabelecimentos motivo_missing 1 5",
    "estabelecimentos municipio_missing 1 5",
    "estabelecimentos pais_enriched_missing 1 5",
    "estabelecimentos pais_missing 2 5",
    "estabelecimentos start_in_future 1 5",
    "estabelecimentos status_before_start 1 5",
    "estabelecimentos without_company 1 5",
    "socios document_length_11 4 5",
    "socios document_length_8 1 5",
    "socios pais_missing 1 5",
    "socios qualificacao_missing 1 5",
    "socios qualificacao_representante_enriched_missing 1 5",
    "socios qualificacao_representante_missing 1 5",
    "socios representante_placeholder 3 5",
    "socios without_company 1 5",
  ]);
});
