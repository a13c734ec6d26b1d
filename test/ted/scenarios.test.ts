import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { build, run, test as runTests } from "../../src/index.js";
import { onEachEngine, verdicts } from "../models/support.js";
import { CREATE_RAW, insert, pack } from "./support.js";

const VALID = {
  programas: [{ id_programa: "1" }, { id_programa: "2" }],
  planos_acao: [
    { id_plano_acao: "10", id_programa: "1", vl_total_plano_acao: "1000.00", sq_instrumento: "100001" },
    { id_plano_acao: "20", id_programa: "2", vl_total_plano_acao: "2000.00", sq_instrumento: "100002" },
  ],
  ne_tesouro: [
    {
      ne_ccor: "1234562024NE000001",
      ne_ccor_descricao: "TED 100001 ",
      ne_ccor_ano_emissao: "2024",
      despesas_empenhadas: "1000,00",
    },
  ],
};

const BAD_BRONZE = {
  programas: [{ id_programa: "1" }],
  planos_acao: [
    { id_plano_acao: null, id_programa: "1" },
    { id_plano_acao: "30", id_programa: "999" },
  ],
  ne_tesouro: [{ ne_ccor: null, ne_ccor_ano_emissao: "2024" }],
};

const ORPHAN_PLAN = {
  notas_de_credito: [
    { id_nota: "1", id_plano_acao: "999", tx_numero_nota: "NC0000000001", cd_ug_emitente_nota: "UG0001" },
  ],
  nc_tesouro_pre_2026: [{ nc: "UG0001NC0000000001", nc_transferencia: "200002", nc_valor_linha: "0,00" }],
  ne_tesouro: [
    {
      ne_ccor: "6543212024NE000999",
      ne_ccor_descricao: "TED 200002 ",
      ne_ccor_ano_emissao: "2024",
      despesas_empenhadas: "500,00",
    },
  ],
};

const inserts = (tables) =>
  Object.entries(tables)
    .map(([name, rows]) => insert(`${name.includes("tesouro") ? "siafi" : "transfere_gov"}.${name}`, ...rows))
    .join("");

const all = (status: string, names: string[]) => Object.fromEntries(names.map((name) => [name, status]));

const BRONZE = ["programas_ted", "planos_acao_ted", "empenhos_tesouro_ted"];
const CHAIN = [
  ...BRONZE.slice(1),
  "nc_tesouro_mir",
  "num_transf_n_plano_acao",
  "empenhos_por_plano_acao",
  "ted_empenhos_plano_acao",
];
const KEYS = ["not_null_empenhos_tesouro_ted_ne_ccor", "not_null_planos_acao_ted_id_plano_acao"];
const PLANS = ["not_null_planos_acao_ted_id_programa", "unique_planos_acao_ted_id_plano_acao"];
const PROGRAMAS = [
  "unique_programas_ted_id_programa",
  "relationships_planos_acao_ted_id_programa__id_programa__ref_programas_ted_",
];
const BRONZE_TESTS = [...KEYS, ...PLANS, ...PROGRAMAS, "not_null_programas_ted_id_programa"];
const LINKS = [
  "relationships_empenhos_por_plano_acao_plano_acao__id_plano_acao__ref_planos_acao_ted_",
  "relationships_ted_empenhos_plano_acao_plano_acao__id_plano_acao__ref_planos_acao_ted_",
];
const CHAIN_TESTS = [
  ...[...KEYS, ...PLANS, ...LINKS, "not_null_empenhos_por_plano_acao_ne_ccor"],
  ...["not_null_ted_empenhos_plano_acao_ne_ccor", "not_null_ted_empenhos_plano_acao_plano_acao"],
];

const CORE = { indirectSelection: "cautious", exclude: ["tag:extended"] } as const;

onEachEngine((engine) => {
  test("bronze, on raw tables filled directly: valid rows pass, and four tests catch the bad ones", async () => {
    const { options, query } = await pack(engine);
    const selection = { ...options, ...CORE, select: BRONZE };
    const passing = { ...all("success", BRONZE), ...all("pass", BRONZE_TESTS) };
    await query(CREATE_RAW + inserts(VALID));
    const valid = await build(selection);
    expect(verdicts(valid)).toEqual(passing);
    expect(valid.counts).toMatchObject({ pass: 10, total: 10 });

    await query(inserts(BAD_BRONZE));
    const bad = await build(selection);
    expect(verdicts(bad)).toEqual({ ...passing, ...all("fail 1", [...KEYS, ...PROGRAMAS]) });
    expect(bad.counts).toMatchObject({ pass: 6, error: 4, total: 10 });
  });

  test("silver and gold: valid rows pass, and two tests catch an orphan plan", async () => {
    const { options, query, lines } = await pack(engine);
    const selection = { ...options, ...CORE, select: ["+ted_empenhos_plano_acao"] };
    await query(CREATE_RAW + inserts(VALID));
    const valid = await build(selection);
    expect(verdicts(valid)).toEqual({ ...all("success", CHAIN), ...all("pass", CHAIN_TESTS) });
    expect(valid.counts).toMatchObject({ pass: 15, total: 15 });

    await query(inserts(ORPHAN_PLAN));
    await run(selection);
    const bad = await runTests(selection);
    expect(verdicts(bad)).toEqual({ ...all("pass", CHAIN_TESTS), ...all("fail 1", LINKS) });
    expect(bad.counts).toMatchObject({ pass: 7, error: 2, total: 9 });
    expect(
      await lines("select plano_acao, despesas_empenhadas from siafi_dbt.ted_empenhos_plano_acao order by 1"),
    ).toEqual(["10|1000.00", "999|500.00"]);
  });

  test("as files, the bad rows stop at the gate; a batch that trips leaves gold as it was", async () => {
    const { dir, options, lines, save } = await pack(engine);
    const columns = readFileSync(join(dir, "contracts/ne_tesouro.yml"), "utf8").match(
      /(?<=^ {2})\w+(?=:( \{ type|$))/gm,
    );
    const saveCommitments = (rows) =>
      save(
        "ne_tesouro/ne.csv",
        [columns, ...rows.map((row) => columns.map((name) => `"${row[name] ?? ""}"`))].join("\n"),
      );
    for (const name of ["programas", "planos_acao"])
      save(`transferegov/${name}.json`, JSON.stringify([...VALID[name], ...BAD_BRONZE[name]]));
    saveCommitments([...VALID.ne_tesouro, ...BAD_BRONZE.ne_tesouro]);

    const { counts } = await build({ ...options, exclude: ["credit_notes_are_loaded"] });
    expect(counts).toMatchObject({ warn: 0, error: 0, skip: 0 });
    const reasons = async (table: string) =>
      (await lines(`select cast(dq_error_log as text) from quarantine.${table} order by dq_id`)).map((log) =>
        JSON.parse(log)
          .map(({ column, check }) => `${column}.${check}`)
          .join(),
      );
    expect(await reasons("programas")).toEqual(["id_programa.key"]);
    expect(await reasons("planos_acao")).toEqual(["id_plano_acao.not_null", "id_programa.references"]);
    expect(await reasons("ne_tesouro")).toEqual(["ne_ccor.not_null"]);

    const gold = () =>
      lines(
        "select * from siafi_dbt.ted_resumo_orcamentario left join siafi_dbt.ted_empenhos_plano_acao using (plano_acao) order by 1",
      );
    const before = await gold();
    expect(before).toHaveLength(2);
    const [good] = VALID.ne_tesouro;
    saveCommitments([good, good, ...Array(6).fill({ ...good, despesas_empenhadas: "1234.56" })]);
    expect(verdicts(await build(options))).toMatchObject({
      "siafi.ne_tesouro": "error",
      ...all("skipped", ["empenhos_tesouro_ted", "ted_empenhos_plano_acao", "ted_resumo_orcamentario"]),
    });
    expect(await gold()).toEqual(before);
  });
});
