import { expect, test } from "vitest";
import { build, run, test as runTests, seed } from "../../src/index.js";
import { onEachEngine, verdicts } from "../models/support.js";
import { HEADERS, report } from "./layouts.js";
import { CREATE_RAW, insert, pack, rawTable } from "./support.js";

const PLANS = ["100001", "100002", "100003", "7AAXYZ"].map((sq_instrumento, index) => ({
  ...{ id_plano_acao: `${index + 1}`, id_programa: "1", sq_instrumento },
}));
const WAREHOUSE =
  CREATE_RAW +
  insert("transfere_gov.programas", { id_programa: "1" }) +
  insert("transfere_gov.planos_acao", ...PLANS);

const note = (serial: number, nc_transferencia: string) => ({
  nc: `990001000012025NC00000${serial}`,
  nc_transferencia,
  ptres: "099001",
});
const crossed = (serial: number, transfer: string, line: string, entry: string, ptres = "099001") => ({
  ...note(serial, transfer),
  ...{ ptres, nc_evento: "300300", nc_valor_linha: line, movimento_liquido_moeda_origem: entry },
});
const cell = (serial: number, transfer: string, dc: string, valor_celula: string) => ({
  ...note(serial, transfer),
  ...{ dc, valor_celula, tipo_nc: "DESCENTRALIZACAO DE CREDITO" },
});
const movement = (ne_ccor_descricao: string, emissao_mes: string, amounts, serial = 1) => ({
  ...{
    ne_ccor: `990010000012024NE00000${serial}`,
    ne_ccor_ano_emissao: "2024",
    ne_ccor_descricao,
    emissao_mes,
    ...amounts,
  },
});

onEachEngine((engine) => {
  test("money that the reports repeat counts once", async () => {
    const { options, query, lines, save } = await pack(engine);
    await query(
      WAREHOUSE +
        "drop table siafi.nc_tesouro_pre_2026;" +
        rawTable(
          "siafi.nc_tesouro_desde_2026",
          ["ORIGEM", "DESTINO"].flatMap((dc) => [
            cell(3, "-9", dc, "1.000,00"),
            cell(4, "100002", dc, "500,00"),
            cell(4, "100002", dc, "500,00"),
          ]),
        ) +
        rawTable("siafi.ne_tesouro", [
          movement("TED 100003", "000/2025", { restos_a_pagar_inscritos: "1.000,00" }),
          movement("TED 100003", "000/2026", { restos_a_pagar_inscritos: "1.000,00" }),
          movement("TED Nº 7AAXYZ", "JAN/2026", { despesas_empenhadas: "1.000,00" }, 2),
        ]),
    );
    const inBoth = crossed(2, "-8", "1.000,00", "1.000,00");
    const fourRows = ["600,00", "400,00"].flatMap((line) => [
      crossed(1, "100001", line, "600,00"),
      crossed(1, "100001", line, "400,00"),
    ]);
    const twoEqualLines = Array(2).fill(crossed(5, "100003", "500,00", "500,00"));
    save("nc_tesouro_pre_2026/a.csv", report(HEADERS.crossed, [...fourRows, ...twoEqualLines, inBoth]));
    save("nc_tesouro_pre_2026/b.csv", report(HEADERS.crossed, [inBoth]));

    expect((await build(options)).counts).toMatchObject({ warn: 0, error: 0, skip: 0 });
    expect(
      await lines(
        "select plano_acao, orcamento_recebido, restos_a_pagar, empenhado from siafi_dbt.ted_resumo_orcamentario order by 1",
      ),
    ).toEqual(["1|1000.00||", "2|1000.00||", "3|1000.00|1000.00|0.00", "4||0.00|1000.00"]);
    expect(
      await lines(
        "select right(nc, 1), valor_celula from siafi_dbt.creditos_por_plano_acao where plano_acao is null order by 1",
      ),
    ).toEqual(["2|1000.00", "3|1000.00"]);
    expect(
      await lines("select motivo, linhas, orcamento_recebido from siafi_dbt.ted_valores_sem_plano"),
    ).toEqual(["sem_referencia|2|2000.00"]);
    expect(
      await lines(
        "select restos_a_pagar_inscritos, restos_a_pagar_reinscritos from siafi_dbt.ted_empenhos_plano_acao where plano_acao = 3 order by emissao_ano",
      ),
    ).toEqual(["1000.00|", "|1000.00"]);
  });

  test("a crossing that cannot be undone fails, with the layout to export, and is never summed", async () => {
    const { options, query, lines } = await pack(engine);
    const uncertain = {
      "a row is missing": [
        ["600,00", "600,00"],
        ["600,00", "400,00"],
        ["400,00", "600,00"],
      ],
      "equal lines were merged": [["500,00", "1.000,00"]],
      "one line meets two entries of its value": [
        ["500,00", "500,00"],
        ["500,00", "500,00", "099002"],
      ],
      "two lines, or two copies of one": [
        ["500,00", "500,00"],
        ["500,00", "500,00"],
      ],
      "only part has a budget line": [
        ["1.000,00", "600,00"],
        ["1.000,00", "400,00", "-9"],
      ],
    };
    const rows = Object.values(uncertain).flatMap((cells, serial) =>
      cells.map((row) => crossed(serial, "100001", ...row)),
    );
    await query(WAREHOUSE + insert("siafi.nc_tesouro_pre_2026", ...rows));
    await seed(options);
    const result = await run(options);
    expect(verdicts(result)).toMatchObject({
      creditos_por_plano_acao: "error",
      ted_resumo_orcamentario: "skipped",
    });
    expect(result.results.find(({ status }) => status === "error").message).toMatch(
      /cannot be undone for certain in 5 note\(s\), such as 990001000012025NC000000\. Export the ledger layout .* leave out "NC - Valor Linha".* Save the reports in data/,
    );
    expect(await lines("select count(*), count(valor) as summed from siafi_dbt.nc_por_origem")).toEqual([
      "5|0",
    ]);
  });

  test("a raw table that names no report never counts a note twice in silence", async () => {
    const { options, query, lines, save } = await pack(engine);
    const entries = [
      { ...note(1, "-8"), movimento_liquido_moeda_origem: "1.000,00" },
      { ...note(1, "-8"), movimento_liquido_moeda_origem: "(1.000,00)" },
    ];
    const cells = Array(2).fill({ ...cell(2, "-8", "DESTINO", "70,00"), emissao_ano: "'-8" });
    await query(
      `${WAREHOUSE} drop table siafi.nc_tesouro_pos__2026;` +
        rawTable("siafi.nc_tesouro_ate_2025", entries) +
        rawTable("siafi.nc_tesouro_desde_2026", cells),
    );
    const refusal = async () => {
      const mixed = await build(options);
      expect(verdicts(mixed).ted_resumo_orcamentario).toBe("skipped");
      return mixed.results.find(({ status }) => status === "error").message;
    };
    expect(await refusal()).toMatch(
      /which report the rows of 990001000012025NC000001 are from.* a column relatorio/,
    );

    const named = (rows) =>
      rows.map((row, index) => ({ ...row, relatorio: ["enviadas", "recebidas"][index] }));
    await query(rawTable("siafi.nc_tesouro_ate_2025", named(entries)));
    expect(await refusal()).toMatch(/rows of 990001000012025NC000002 are from.* a column relatorio/);
    await query(rawTable("siafi.nc_tesouro_desde_2026", named(cells)));
    const withNoYear = { ...cell(3, "-8", "DESTINO", "5,00"), emissao_ano: "'-8" };
    save(
      "nc_tesouro_pos__2026/a.csv",
      report(`${HEADERS.cells20}|NC - Ano Emissão=emissao_ano`, [withNoYear]),
    );
    expect((await build(options)).counts).toMatchObject({ warn: 0, error: 0 });
    expect(
      await lines("select orcamento_recebido, orcamento_devolvido from siafi_dbt.ted_valores_sem_plano"),
    ).toEqual(["1075.00|0.00"]);
  });

  test("a build with no credit notes says so, and each broken invariant fails its test", async () => {
    const { options, query } = await pack(engine);
    await query(WAREHOUSE);
    const empty = await build(options);
    expect(verdicts(empty).credit_notes_are_loaded).toBe("warn 1");
    expect(empty.counts).toMatchObject({ warn: 1, error: 0 });

    await query(
      insert(
        "siafi.nc_tesouro_pos__2026",
        cell(1, "100001", "ORIGEM", "1.000,00"),
        cell(1, "100001", "DESTINO", "900,00"),
      ) +
        insert("siafi.nc_tesouro_pre_2026", crossed(2, "100001", "10,00", "10,00")) +
        rawTable("siafi.nc_tesouro_ate_2025", [
          { ...note(2, "100001"), movimento_liquido_moeda_origem: "20,00" },
        ]) +
        rawTable("siafi.ne_tesouro", [
          movement("TED 100001", "000/2025", { restos_a_pagar_inscritos: "1.000,00" }),
          movement("TED 100001", "MAR/2025", { restos_a_pagar_pagos: "300,00" }),
          movement("TED 100001", "000/2026", { restos_a_pagar_inscritos: "700,01" }),
        ]),
    );
    await run(options);
    await query(
      "insert into siafi_dbt.creditos_por_plano_acao select * from siafi_dbt.creditos_por_plano_acao",
    );
    expect(verdicts(await runTests({ ...options, select: ["test_type:singular"] }))).toMatchObject({
      credit_notes_are_loaded: "pass",
      both_sides_of_a_note_agree: "fail 1",
      copies_of_a_note_agree: "fail 1",
      later_inscription_is_within_balance: "fail 1",
      no_note_counts_twice: "fail 2",
    });
  });
});
