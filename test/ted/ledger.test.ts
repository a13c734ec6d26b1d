import { expect, test } from "vitest";
import { build } from "../../src/index.js";
import { onEachEngine } from "../models/support.js";
import {
  APPROPRIATION,
  cellRows,
  commitmentSubtotal,
  crossedRows,
  entryRows,
  HEADERS,
  movementRows,
  noteSubtotal,
  report,
} from "./layouts.js";
import { inventLedger, type Ledger, totalsOf } from "./ledger.js";
import { pack, rawTable } from "./support.js";

// Many ministries share one build, which takes the same time as one.
const ministries = Array.from({ length: 30 }, (_, index) => inventLedger(index + 1));
const ledger: Ledger = {
  plans: ministries.flatMap(({ plans }) => plans),
  notes: ministries.flatMap(({ notes }) => notes),
  commitments: ministries.flatMap(({ commitments }) => commitments),
};

const REPORTS = ["enviadas", "recebidas"] as const;
const notesIn = (name, since2026: boolean) =>
  ledger.notes.filter(({ reports, year }) => reports.includes(name) && year >= 2026 === since2026);
const withSubtotal = (rows, subtotal) => (document) => [...rows(document), subtotal(document)];
const plans = ledger.plans.map(({ id, transfer }) => ({
  id_plano_acao: `${id}`,
  id_programa: "1",
  sq_instrumento: transfer,
}));
const movements = [
  APPROPRIATION,
  ...ledger.commitments.flatMap(withSubtotal(movementRows, commitmentSubtotal)),
];

const asFiles =
  (until2025, since2026, commitments: string) =>
  ({ save }) => {
    save("transferegov/programas.json", '[{"id_programa":1}]');
    save("transferegov/planos_acao.json", JSON.stringify(plans));
    save("ne_tesouro/empenhos.csv", report(commitments, movements));
    for (const name of REPORTS) {
      const rows = (layout, isNew) => notesIn(name, isNew).flatMap(withSubtotal(layout.rows, noteSubtotal));
      save(`nc_tesouro_pre_2026/${name}.csv`, report(until2025.header, rows(until2025, false)));
      save(`nc_tesouro_pos__2026/${name}.csv`, report(since2026.header, rows(since2026, true), "\t"));
    }
  };

const inReports = (rows, since2026: boolean) =>
  REPORTS.flatMap((relatorio) =>
    notesIn(relatorio, since2026)
      .flatMap(withSubtotal(rows, noteSubtotal))
      .map((row) => ({ ...row, relatorio })),
  );

const LAYOUTS = {
  "crossed notes, 28-column cells and 24-column commitments": asFiles(
    { header: HEADERS.crossed, rows: crossedRows },
    { header: HEADERS.cells28, rows: (note) => cellRows(note, ["D", "C"]) },
    HEADERS.movements24,
  ),
  "ledger entries, 20-column cells and 38-column commitments": asFiles(
    { header: HEADERS.entries, rows: entryRows },
    { header: HEADERS.cells20, rows: cellRows },
    HEADERS.movements38,
  ),
  "a warehouse that has the current raw tables, and still the older ones": ({ query }) =>
    query(
      [
        "create schema transfere_gov; create schema siafi;",
        rawTable("transfere_gov.programas", [{ id_programa: "1" }]),
        rawTable("transfere_gov.planos_acao", plans),
        rawTable("siafi.ne_tesouro", movements),
        rawTable("siafi.nc_tesouro_ate_2025", inReports(entryRows, false)),
        rawTable("siafi.nc_tesouro_desde_2026", inReports(cellRows, true)),
        rawTable("siafi.nc_tesouro_pre_2026", notesIn("enviadas", false).slice(0, 20).flatMap(crossedRows)),
      ].join(""),
    ),
};

onEachEngine((engine) => {
  test.each(Object.keys(LAYOUTS))("gold has the ledger's totals, from %s", async (layout) => {
    const project = await pack(engine);
    await LAYOUTS[layout](project);
    const { results } = await build(project.options);
    const problems = results.filter(({ status }) => ["error", "fail", "warn"].includes(status));
    expect(problems.map(({ name, message }) => `${name}: ${message}`)).toEqual([]);

    const cents = Object.keys(totalsOf(ledger, undefined)).map(
      (name) => `cast(sum(${name}) * 100 as bigint) as ${name}`,
    );
    const truth = (plan) => Object.values(totalsOf(ledger, plan)).join("|");
    expect(
      await project.lines(
        `select plano_acao, ${cents} from siafi_dbt.ted_resumo_orcamentario group by 1 order by 1`,
      ),
    ).toEqual(ledger.plans.map((plan) => `${plan.id}|${truth(plan)}`));
    expect(await project.lines(`select ${cents} from siafi_dbt.ted_valores_sem_plano`)).toEqual([
      truth(undefined),
    ]);
  });
});
