import { beforeAll, expect, test } from "vitest";
import { TABLES } from "../../src/cnpj/layout.js";
import { recipe, sql } from "../../src/index.js";
import {
  empresa,
  estabelecimento,
  loadSmallMonth,
  monthWith,
  record,
  simples,
  socio,
} from "../support/cnpj.js";
import { freshDestination, onEachDestination } from "../support/destinations.js";

const stub = (root) => record(root, "", "0000", "00", "0,00", "", "");
const many = (count, write) => Array.from({ length: count }, (_, n) => write(String(90_000_000 + n)));

/** Each is one establishment: what the file has, and what the table must have. */
const CELLS = [
  ["a NUL is dropped", { complemento: "SALA\x001" }, { complemento: "SALA1" }],
  ["byte 0x8F is U+008F", { bairro: "A\x8fB\x80" }, { bairro: "A\u008fB\u0080" }],
  ["SUB and DEL are kept", { bairro: "ASUNCI\x1aN\x7f" }, { bairro: "ASUNCI\u001aN\u007f" }],
  ["accents after many ASCII rows", { logradouro: "RUA DE LIGA\xc7\xc3O" }, { logradouro: "RUA DE LIGAÇÃO" }],
  ["a garbled accent among true ones stays so", { bairro: "A\xc3\x8fB N\xba" }, { bairro: "AÃ\u008fB Nº" }],
  [
    "a semicolon stays in its field",
    { complemento: "LOTE 1;QUADRA 2;" },
    { complemento: "LOTE 1;QUADRA 2;", bairro: "CENTRO" },
  ],
  [
    "a backslash escapes nothing",
    { nome_fantasia: "LOJA 0,50\\" },
    { nome_fantasia: "LOJA 0,50\\", situacao_cadastral: "02" },
  ],
  ["a line break is kept", { nome_fantasia: "CASA II'\nLTDA" }, { nome_fantasia: "CASA II'\nLTDA" }],
  ["a CR stays a CR", { nome_fantasia: "A\rB\r\nC" }, { nome_fantasia: "A\rB\r\nC" }],
  ["a doubled quote is one", { nome_fantasia: 'BAR ""ZE""' }, { nome_fantasia: 'BAR "ZE"' }],
  ["spaces and case are untouched", { nome_fantasia: " Loja  " }, { nome_fantasia: " Loja  " }],
  [
    "words for nothing stay text",
    { numero: "NULL", bairro: "\\N", fax: "N/A", logradouro: "\\." },
    { numero: "NULL", bairro: "\\N", fax: "N/A", logradouro: "\\.", complemento: null },
  ],
  [
    "placeholder dates are NULL",
    { data_situacao_cadastral: "0", data_situacao_especial: "00000000" },
    { data_situacao_cadastral: null, data_situacao_especial: null },
  ],
  ["a short date is not guessed", { data_situacao_cadastral: "2021221" }, { data_situacao_cadastral: null }],
  ["an impossible date is NULL", { data_situacao_especial: "20230229" }, { data_situacao_especial: null }],
  ["an old date is kept", { data_inicio_atividade: "18991230" }, { data_inicio_atividade: "1899-12-30" }],
  [
    "a very old date is kept",
    { data_situacao_especial: "00010101" },
    { data_situacao_especial: "0001-01-01" },
  ],
  ["a far date is kept", { data_situacao_especial: "99991231" }, { data_situacao_especial: "9999-12-31" }],
  [
    "crossed dates are kept",
    { data_situacao_cadastral: "20100101" },
    { data_situacao_cadastral: "2010-01-01" },
  ],
  ["an unlisted motivo is kept", { motivo_situacao_cadastral: "32" }, { motivo_situacao_cadastral: "32" }],
  ["an unlisted country is kept", { pais: "367" }, { pais: "367" }],
  ["a short country is padded", { pais: "15" }, { pais: "015" }],
  ["a bare 0 is not country 000", { pais: "0" }, { pais: "0" }],
  ["a CEP of seven digits is padded", { cep: "1001000" }, { cep: "01001000" }],
  ["a shorter CEP stays", { cep: "100100" }, { cep: "100100" }],
  [
    "fillers are kept",
    { cep: "00000000", telefone_1: "0", ddd_1: "0000", cnae_fiscal_principal: "8888888" },
    { cep: "00000000", telefone_1: "0", ddd_1: "0000", cnae_fiscal_principal: "8888888" },
  ],
  ["a CEP of spaces is kept", { cep: "       0" }, { cep: "       0" }],
  ["a bad UF is kept", { uf: "BR" }, { uf: "BR" }],
  [
    "a head office need not be 0001",
    { cnpj_ordem: "0007" },
    { cnpj_ordem: "0007", identificador_matriz_filial: 1 },
  ],
  ["text has no limit", { telefone_1: "9".repeat(3000) }, { telefone_1: "9".repeat(3000) }],
  ["a lettered branch loads", { cnpj_ordem: "01DE" }, { cnpj_ordem: "01DE" }],
  ["a lower-case key is kept", { cnpj_ordem: "01de" }, { cnpj_ordem: "01de" }],
].map(([name, given, wanted], index) => ({ name, given, wanted, root: String(70_000_000 + index) }));

const twin = estabelecimento({ cnpj_basico: "55000001" });
const from = await monthWith({
  Empresas0: [
    empresa(),
    empresa(),
    stub("22000001"),
    empresa({ cnpj_basico: "22000002" }),
    empresa({ cnpj_basico: "22000003", razao_social: "", ente_federativo_responsavel: "X" }),
    ...many(600, (cnpj_basico) => empresa({ cnpj_basico })),
  ],
  Empresas2: [
    empresa({ cnpj_basico: "22000001" }),
    stub("22000002"),
    record("22000003", "ACME LTDA", "", "", "", "", ""),
    empresa({ cnpj_basico: "88000001", natureza_juridica: "8885", qualificacao_responsavel: "36" }),
    empresa({
      cnpj_basico: "00000000",
      capital_social: "999999999999,00",
      natureza_juridica: "0000",
      porte: "",
    }),
    empresa({
      cnpj_basico: "12ABC345",
      capital_social: "1234567890123456,78",
      qualificacao_responsavel: "36",
    }),
    ...["1.234,56", "-5,00", "MUITO"].map((capital_social, n) =>
      empresa({ cnpj_basico: `3300000${n}`, capital_social }),
    ),
  ],
  Estabelecimentos0: [
    twin,
    twin,
    estabelecimento({ cnpj_basico: "55000002", bairro: "PRIMEIRO" }),
    estabelecimento({ cnpj_basico: "55000003" }),
    ...["0001", "0002"].map((cnpj_ordem) => estabelecimento({ cnpj_basico: "88000001", cnpj_ordem })),
    // Enough text, all with line breaks, that a break falls on the edge of a chunk.
    ...many(3000, (cnpj_basico) => estabelecimento({ cnpj_basico, complemento: "A\n".repeat(300) })),
    ...CELLS.map(({ root, given }) => estabelecimento({ cnpj_basico: root, ...given })),
  ],
  Estabelecimentos5: [
    estabelecimento({ cnpj_basico: "55000002", bairro: "SEGUNDO" }),
    estabelecimento({ cnpj_basico: "55000003", nome_fantasia: "MAIS CHEIO" }),
    estabelecimento({ cnpj_basico: "00000000", cnpj_dv: "00" }),
  ],
  Estabelecimentos7: [
    estabelecimento({ cnpj_basico: "66000001" }),
    estabelecimento({ cnpj_basico: "66000002", nome_fantasia: 'BAR "ZE" LTDA' }),
    estabelecimento({ cnpj_basico: "66000003" }),
    record("66000004", "0001"),
    "\n",
  ],
  Socios0: [
    socio(),
    socio({ nome_socio: "BELTRANO" }),
    socio({ nome_socio: "SICRANO" }),
    socio({ nome_socio: "SICRANO" }),
  ],
  Socios9: [
    socio({ identificador_de_socio: "1", nome_socio: "ACME SA", cnpj_cpf_do_socio: "44555666" }),
    socio({ identificador_de_socio: "3", nome_socio: "FAR LTD", cnpj_cpf_do_socio: "", pais: "15" }),
  ],
  Simples: [
    simples({ data_exclusao_do_simples: "20991231" }),
    simples({ cnpj_basico: "44000000", data_opcao_pelo_simples: "20990101" }),
  ],
  Cnaes: record("0111301", "Cultivo; colheita"),
});

/** Every row of every table, in an order that no engine's collation decides. */
async function allRows(on) {
  const rows = [];
  for (const { name } of TABLES) rows.push(...(await sql(`select * from ${name}`, { on })));
  return rows.map((row) => JSON.stringify(row)).sort();
}
const reference = await freshDestination("folder");
await loadSmallMonth({ from, to: reference });

onEachDestination((fresh) => {
  let to: string;
  let result: Awaited<ReturnType<typeof loadSmallMonth>>;
  let establishments: Awaited<ReturnType<typeof sql>>;
  const rows = async (query) => (await sql(query, { on: to })).map(Object.values);
  const counts = (table) =>
    Object.fromEntries(
      result.tables[table].failures.map(({ column, check, rows }) => [
        check === "key" || check === "twin" || !column ? check : `${column}.${check}`,
        rows,
      ]),
    );

  beforeAll(async () => {
    to = await fresh();
    result = await loadSmallMonth({ from, to });
    expect(result).toMatchObject({ status: "published", month: "2026-08" });
    establishments = await sql("select * from estabelecimentos where cnpj_basico like '7%'", { on: to });
  });

  test.for(CELLS)("$name", ({ root, wanted }) => {
    expect(establishments.filter((row) => row.cnpj_basico === root)).toMatchObject([wanted]);
  });

  test("every change and oddity is counted", () => {
    expect(result.tables.estabelecimentos).toMatchObject({
      read: 3013 + CELLS.length,
      quarantined: 5,
      lines: { blank: 1 },
    });
    expect(result.tables.estabelecimentos.fixes).toEqual({
      "complemento.strip_nul": 1,
      "data_situacao_cadastral.null_values": 1,
      "data_situacao_especial.null_values": 1,
      "pais.pad": 1,
      "cep.pad": 1,
    });
    expect(counts("estabelecimentos")).toEqual({
      key: 3,
      quote: 1,
      field_count: 1,
      status_before_start: 1,
      "data_situacao_cadastral.type": 1,
      "data_situacao_especial.type": 1,
      "data_inicio_atividade.min": 1,
      "motivo_situacao_cadastral.references": 1,
      "pais.references": 3,
      "cnae_fiscal_principal.references": 1,
      "cep.pattern": 2,
      "cep.sentinel": 1,
      "uf.in": 1,
      "cnpj_ordem.pattern": 1,
    });
    expect(counts("empresas")).toEqual({
      key: 4,
      "natureza_juridica.references": 4,
      "qualificacao_responsavel.references": 2,
      "capital_social.type": 1,
      "capital_social.min": 1,
      "capital_social.sentinel": 1,
    });
    expect(counts("socios")).toEqual({ twin: 1, "pais.references": 1 });
  });

  test("what was published as NULL is recorded with its line", async () => {
    expect(await rows("select value, dq_line > 0 from _crivo.findings order by 1")).toEqual([
      ["2021221", true],
      ["20230229", true],
      ["MUITO", true],
    ]);
  });

  test("line breaks survive the edges of chunks", async () => {
    expect(
      await rows(
        "select length(complemento), count(*) from estabelecimentos where cnpj_basico like '9%' group by 1",
      ),
    ).toEqual([[600, 3000]]);
  });

  test("an unreadable record is quarantined whole, and its neighbours load", async () => {
    expect(
      await rows("select cnpj_basico from estabelecimentos where cnpj_basico like '66%' order by 1"),
    ).toEqual([["66000001"], ["66000003"]]);
    const source = "Estabelecimentos7.zip/K3241.K03200Y7.D60808.ESTABELE";
    expect(
      await rows(
        "select dq_source, dq_line, dq_raw from quarantine.estabelecimentos where dq_raw is not null order by 2",
      ),
    ).toEqual([
      [source, 2, estabelecimento({ cnpj_basico: "66000002", nome_fantasia: 'BAR "ZE" LTDA' }).trimEnd()],
      [source, 4, '"66000004";"0001"'],
    ]);
  });

  test("a twin company is one row, and a stub loses in either order", async () => {
    const keys = "('11222333', '22000001', '22000002', '22000003')";
    expect(await rows(`select razao_social from empresas where cnpj_basico in ${keys}`)).toEqual(
      Array(4).fill(["ACME LTDA"]),
    );
    expect(await rows("select cnpj_basico, razao_social from quarantine.empresas order by 1")).toEqual([
      ["11222333", "ACME LTDA"],
      ["22000001", null],
      ["22000002", null],
      ["22000003", null],
    ]);
  });

  test("of twin establishments the fuller wins, and then the earlier", async () => {
    expect(
      await rows(
        "select bairro, nome_fantasia from estabelecimentos where cnpj_basico like '55%' order by cnpj_basico",
      ),
    ).toEqual([
      ["CENTRO", null],
      ["PRIMEIRO", null],
      ["CENTRO", "MAIS CHEIO"],
    ]);
  });

  test("capital is exact, and zeros that are real stay", async () => {
    const query =
      "select cnpj_basico, capital_social, natureza_juridica, porte from empresas where substr(cnpj_basico, 1, 2) in ('00', '12', '33') order by 1";
    expect(await rows(query)).toEqual([
      ["00000000", "999999999999.00", "0000", null],
      ["12ABC345", "1234567890123456.78", "2062", "01"],
      ["33000000", "1234.56", "2062", "01"],
      ["33000001", "-5.00", "2062", "01"],
      ["33000002", null, "2062", "01"],
    ]);
    expect(
      await rows(
        "select cnpj_dv, motivo_situacao_cadastral from estabelecimentos where cnpj_basico = '00000000'",
      ),
    ).toEqual([["00", "00"]]);
  });

  test("every partner is kept as given: clashing CPFs, twins, cut and absent documents", async () => {
    expect(await rows("select nome_socio, cnpj_cpf_do_socio, pais from socios order by 1")).toEqual([
      ["ACME SA", "44555666", null],
      ["BELTRANO", "***123456**", null],
      ["FAR LTD", null, "015"],
      ["FULANO", "***123456**", null],
      ["SICRANO", "***123456**", null],
      ["SICRANO", "***123456**", null],
    ]);
  });

  test("a future date and an orphan are kept, and no lookup gains a code", async () => {
    const query = "select cnpj_basico, data_opcao_pelo_simples, data_exclusao_do_simples from dados_simples";
    expect(await rows(`${query} order by 1`)).toEqual([
      ["11222333", "2020-03-01", "2099-12-31"],
      ["44000000", "2099-01-01", null],
    ]);
    expect(await rows("select codigo from motivos")).toEqual([["00"]]);
  });

  test("a company keeps a filler and an unlisted qualification, and may have two head offices", async () => {
    const query = `select natureza_juridica, qualificacao_responsavel, cnpj_ordem, identificador_matriz_filial
      from empresas join estabelecimentos using (cnpj_basico) where cnpj_basico = '88000001' order by 3`;
    expect(await rows(query)).toEqual([
      ["8885", "36", "0001", 1],
      ["8885", "36", "0002", 1],
    ]);
  });

  test("a semicolon stays in a lookup's description", async () => {
    expect(await rows("select * from cnaes")).toEqual([["0111301", "Cultivo; colheita"]]);
  });

  test("partners who share a masked CPF get an id each", async () => {
    await recipe(["socios_identificados"], { on: to });
    const ids =
      "select count(distinct socio_id) from socios_identificados where cnpj_cpf_do_socio = '***123456**'";
    expect(await rows(ids)).toEqual([[4]]);
  });

  test("the ten tables hold what a folder's do, value for value", async () => {
    expect(await allRows(to)).toEqual(await allRows(reference));
  });
});
