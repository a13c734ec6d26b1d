import { expect, test } from "vitest";
import { build } from "../../src/index.js";
import { onEachEngine } from "../models/support.js";
import { CREATE_RAW, insert, pack } from "./support.js";

type Others = { number?: string; ne?: string; ug?: string; fonte?: string; info?: string; obs?: string };

/** An example's name, description and result. It is alone in its commitment and UG, unless it names another's. */
const EXAMPLES: [string, string | null, string, Others?][] = [
  ["1", "TED 100001 ", "10 descricao"],
  ["2", "BOLSAS, TRANSF. 100.002, PARCELA 2", "20 descricao"],
  ["3", "DIARIAS DO TED Nº 100001", "10 descricao"],
  ["4", "NOTA DE TRANSFERENCIA - 1ABCDE", "30 descricao"],
  ["5", "MATERIAL", "20 fonte", { fonte: "TED 7/2024 - 100002" }],
  ["6", "PASSAGENS", "10 info_complementar", { info: "100001" }],
  ["7", "REFORCO", "10 mesmo_empenho", { ne: "1" }],
  ["8", "TED 12/2024 TRANSFERENCIA 100002", "20 descricao"],
  ["9", "OFICINA DO TED 12/24", "20 numero_ted", { ug: "8" }],
  ["10", "TED 555555", "numero_desconhecido"],
  ["11", "TED 200002 ", "999 descricao"],
  ["12", "OFICINA DO TED 012/2024", "20 numero_ted", { ug: "8" }],
  ["13", "TED: 100001", "10 descricao"],
  ["14", "TRANSFERÊNCIA 100002", "20 descricao"],
  ["15", "SIAFI Nº 100001", "10 descricao"],
  ["16", "ted 1abcde", "30 descricao"],
  ["17", null, "20 info_complementar", { info: "100002" }],
  ["18", "SERVICOS", "10 doc_observacao", { obs: "TED 100001" }],
  ["19", "CONFORME 2025NC813591", "20 nota_de_credito"],
  ["20", "2024NC800001 TED Nº 100001", "10 descricao"],
  ["21", "COMPRA DE PAPEL", "sem_referencia"],
  ["22", "TED S/N", "sem_vinculo", { info: "100001" }],
  ["23", "SEM VÍNCULO, ANTES TED 100001", "sem_vinculo"],
  ["24", "VOO UNITED 100001", "sem_referencia"],
  ["24b", "CONFERENCIA 100001", "sem_referencia"],
  ["25", "NOTA DE CREDITO 100002", "sem_referencia"],
  ["26", "TED 1000019", "sem_referencia", { ug: "1" }],
  ["27", "TED 100001 E TED 100002", "ambiguo"],
  ["28", "REFORCO", "ambiguo"],
  ["28b", "TED 100001", "10 descricao", { ne: "28" }],
  ["28c", "TED 100002", "20 descricao", { ne: "28" }],
  ["29", "TED 300003", "conflito"],
  ["one number twice", "TED 100001 TRANSF 100.001", "10 descricao"],
  ["two numbers, touching", "TED 100001,TED 100002", "ambiguo"],
  ["an amount", "TRANSFERENCIA 100.001,50", "sem_referencia"],
  ["an amount with no dot", "TRANSFERENCIA 100001,50", "sem_referencia"],
  ["a unit's role", "UG EXECUTORA SIAFI 990011", "20 info_complementar", { info: "100002" }],
  ["a unit with no space", "UG SIAFI990011", "20 info_complementar", { info: "100002" }],
  ["small accents", "inscrição n.º 100002", "20 descricao"],
  ["loose accents", "TRANSFERE\u0302NCIA NR 100002", "20 descricao"],
  ["an acronym", "NaN", "10 fonte", { fonte: "TED MEX/SEPEX Nº 7/24 - 100001", info: "100002" }],
  ["a sentinel", "-8", "sem_referencia", { info: "-9" }],
  ["opt-out borrows nothing", "SEM VINC/TED", "sem_vinculo", { ne: "1" }],
  ["opt-out lends nothing", "REFORCO", "sem_referencia", { ne: "22" }],
  ["a short NC serial", "CONFORME 990001000012025NC12", "50 nota_de_credito", { ug: "19" }],
  ["a plan with no number", "REFORCO", "50 mesmo_empenho", { ne: "a short NC serial", ug: "19" }],
  ["NCs of two plans", "2025NC12 E 2025NC813591", "ambiguo", { ug: "19" }],
  ["another UG's NC", "CONFORME 2025NC813591", "sem_referencia"],
  ["another UG's short number", "TED 12/2024", "sem_referencia"],
  ["a date", "TED 12/24/2024", "sem_referencia", { ug: "8" }],
  ["a short number in the remark", "OFICINA", "20 numero_ted", { ug: "8", obs: "TED N 12/2024" }],
  ["a 2026 number", "TED Nº 7AAXYZ", "70 descricao"],
  ["a 2026 number alone", "BOLSAS", "70 info_complementar", { info: "7aaxyz" }],
  ["a number and its unit", "NUMERO DE TRANSFERENCIA:7AAXYZ-UNIDADE", "70 descricao"],
  ["a number in brackets", "TED 11/2026 (7AAXYZ)", "70 descricao"],
  ["the platform's name", "CONFORME TRANSFEREGOV Nº 100001", "10 descricao"],
  ["no space", "TED100001", "10 descricao"],
  ["976", "TED 976/2023, SIAFI 100001", "10 descricao"],
  ["no year", "TED 976", "10 numero_ted", { ug: "976" }],
  ["977", "TED 977 TRANSF 100002", "20 descricao"],
  ["no year on either side", "TED 977", "20 numero_ted", { ug: "977" }],
  ["no year, and no lender", "TED 976", "sem_referencia"],
  ["no year, and too short", "TED 12", "sem_referencia", { ug: "8" }],
  ["no year, but an amount", "TED 976,50", "sem_referencia", { ug: "976" }],
  ["a hyphen", "TED 12-2024", "20 numero_ted", { ug: "8" }],
  ["a date with hyphens", "TED 12-24-2024", "sem_referencia", { ug: "8" }],
  ["a month", "TED ATE 12/2024", "sem_referencia", { ug: "8" }],
  ["14/2024", "TED 14/2024 (100001)", "10 descricao"],
  ["the body's acronym", "TED MIR 14/2024", "10 numero_ted", { ug: "14/2024" }],
  ["an acronym and a short year", "TED MIR 14/24", "10 numero_ted", { ug: "14/2024" }],
  ["origin", "TED 100002", "20 descricao", { number: "990106000012024NE000007" }],
  ["through its origin", "EMPENHO DE ORIGEM: 990106/2024NE000007", "20 empenho_de_origem"],
  ["another UG's origin", "EMPENHO DE ORIGEM: 990107/2024NE000007", "sem_referencia"],
  ["seven days", "PAGAMENTO DE 7 DIARIAS - TED", "sem_referencia"],
  ["a commitment's number", "TRANSFEREGOV 2026NE000004", "sem_referencia"],
  ["a UG", "UG SIAFI 990011", "sem_referencia"],
  ["a UG and a number", "UG SIAFI 990011", "10 info_complementar", { info: "100001" }],
];

const serial = (name: string) =>
  String(EXAMPLES.findIndex((example) => example[0] === name)).padStart(6, "0");

const FIXTURE = [
  CREATE_RAW,
  "alter table transfere_gov.notas_de_credito add column cd_ug_favorecida_nota text;",
  insert("transfere_gov.programas", { id_programa: "1" }),
  insert(
    "transfere_gov.planos_acao",
    ...Object.entries({
      10: "100001",
      20: "100002",
      30: "1ABCDE",
      40: "300003",
      41: "300003",
      50: "NaN",
      60: "-9",
      70: "7AAXYZ",
    }).map(([id_plano_acao, sq_instrumento]) => ({ id_plano_acao, id_programa: "1", sq_instrumento })),
  ),
  insert(
    "transfere_gov.notas_de_credito",
    { id_plano_acao: "20", tx_numero_nota: "2025NC813591", cd_ug_favorecida_nota: serial("19") },
    { id_plano_acao: "50", tx_numero_nota: "2025NC000012", cd_ug_favorecida_nota: serial("19") },
    { id_plano_acao: "999", tx_numero_nota: "2024NC000001", cd_ug_emitente_nota: "990001" },
  ),
  insert(
    "siafi.nc_tesouro_pre_2026",
    { nc: "990001000012024NC000001", nc_transferencia: "200002" },
    { nc: "990001000012024NC000001", nc_transferencia: "-8" },
    { nc: "990002000012024NC000001", nc_transferencia: "100001" },
  ),
  insert(
    "siafi.ne_tesouro",
    ...EXAMPLES.map(
      ([name, description, , { number, ne = name, ug = ne, fonte, info, obs } = {}], index) => ({
        ne_ccor: number ?? `${serial(ug)}000012024NE${serial(ne)}`,
        ne_ccor_ano_emissao: "2024",
        ne_ccor_descricao: description,
        fonte_recursos_detalhada_descricao: fonte,
        ne_info_complementar: info,
        doc_observacao: obs,
        despesas_empenhadas: `${index},00`,
      }),
    ),
  ),
].join("");

onEachEngine((engine) => {
  test("each example links as the rules say, and no row or cent is lost on the way", async () => {
    const { options, query, lines } = await pack(engine);
    await query(FIXTURE);
    const { counts } = await build({ ...options, exclude: ["test_name:relationships"] });
    expect(counts).toMatchObject({ error: 0, skip: 0 });
    const results = await lines(
      "select coalesce(plano_acao || ' ' || metodo, motivo) from siafi_dbt.empenhos_por_plano_acao order by despesas_empenhadas",
    );
    expect(results.map((result, index) => `${EXAMPLES[index]?.[0]}: ${result}`)).toEqual(
      EXAMPLES.map(([name, , result]) => `${name}: ${result}`),
    );
    expect(await lines("select * from siafi_dbt.num_transf_n_plano_acao order by 1")).toEqual([
      ...["100001|10|", "100002|20|", "1ABCDE|30|", "200002|999|", "300003||40,41", "7AAXYZ|70|"],
    ]);
    expect(await lines("select plano_acao from siafi_dbt.ted_resumo_orcamentario order by 1")).toEqual([
      "10",
      "20",
      "30",
      "40",
      "41",
      "50",
      "60",
      "70",
      "999",
    ]);
  });

  test("bronze reads the spellings of all-text raw tables", async () => {
    const { options, query, lines } = await pack(engine);
    const rows = [
      ["JAN/2024", "31/01/2024", "1.234,56", "2024"],
      ["000/2024", "000/2024", "(1.234,56)", "2024.0"],
      ["013/2024", "013/2024", "(1.234)", "2024"],
      ["014/2024", "014/2024", "1234.56", "2024"],
      ["DEZ/2024", "NaN", "NaN", "2024"],
      ["Total", "", "Saldo", "NaN"],
    ].map(([emissao_mes, emissao_dia, despesas_empenhadas, ne_ccor_ano_emissao]) => ({
      ...{ emissao_mes, emissao_dia, despesas_empenhadas, ne_ccor_ano_emissao },
      ...{ ne_ccor: "x", ne_num_processo: "1.2/3-4", despesas_pagas: "" },
    }));
    await query(CREATE_RAW + insert("siafi.ne_tesouro", ...rows));
    await build({ ...options, select: ["empenhos_tesouro_ted"], indirectSelection: "cautious" });
    const table = "siafi_dbt.empenhos_tesouro_ted";
    expect(
      await lines(
        `select emissao_periodo, emissao_ano, emissao_dia, despesas_empenhadas, despesas_pagas from ${table} order by 1`,
      ),
    ).toEqual([
      ...[
        "0|2024||-1234.56|",
        "1|2024|2024-01-31|1234.56|",
        "12|2024|||",
        "13|2024||-1234.00|",
        "14|2024||1234.56|",
      ],
    ]);
    expect(
      await lines(`select distinct ne_num_processo, ptres, dt_ingest at time zone 'UTC' from ${table}`),
    ).toEqual(["1234||2024-01-01 03:00:00"]);
  });
});
