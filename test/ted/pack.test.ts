import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Uint8ArrayReader, Uint8ArrayWriter, ZipWriter } from "@zip.js/zip.js";
import iconv from "iconv-lite";
import { expect, test } from "vitest";
import { build, check, init } from "../../src/index.js";
import { onEachEngine } from "../models/support.js";
import { crivo } from "../support/cli.js";
import { file, folder } from "../support/files.js";
import { HEADERS, report } from "./layouts.js";
import { pack } from "./support.js";

const CONTRACT = "packs/ted/contracts/ne_tesouro.yml";
const SAMPLE = readFileSync("packs/ted/samples/ne_tesouro/sample.csv", "utf8").slice(1);
const windows = (text: string) => file("ne.csv", iconv.encode(text, "windows-1252"));

test("init, then build, passes with no further set-up, and the docs' queries run", async () => {
  const cwd = join(folder(), "ted");
  expect((await crivo(["init", "ted", cwd])).stdout).toContain(".gitignore");
  const { code, stdout } = await crivo(["build", "--atomic", "--target", "sample"], { cwd });
  expect(stdout).toContain("18 read, 16 published, 2 quarantined");
  expect(stdout).toContain("Done. PASS=63 WARN=0 ERROR=0 SKIP=0");
  expect(code).toBe(0);
  const queries = readFileSync("docs/ted.md", "utf8").match(/(?<=^crivo sql ")[^"]+/gm) ?? [];
  expect(queries.length).toBeGreaterThan(1);
  for (const query of queries) {
    expect(
      JSON.parse((await crivo(["sql", query, "--on", "sample.duckdb", "--json"], { cwd })).stdout),
    ).not.toEqual([]);
  }
});

test("no invented row reaches the default target, even after the samples were built", async () => {
  const cwd = join(folder(), "ted");
  await init("ted", cwd);
  await crivo(["build", "--target", "sample"], { cwd });
  const empty = await crivo(["build"], { cwd });
  expect(empty.code).toBe(1);
  expect(empty.stdout).toMatch(/There is no table siafi\.ne_tesouro\. Save its files .* --target sample/);

  writeFileSync(join(cwd, "data/transferegov/programas.jsonl"), '{"id_programa":7}\n');
  writeFileSync(
    join(cwd, "data/transferegov/planos_acao.jsonl"),
    '{"id_plano_acao":8,"id_programa":7,"sq_instrumento":null}\n',
  );
  cpSync(windows(SAMPLE.split("\n").slice(0, 9).join("\n")), join(cwd, "data/ne_tesouro/mine.csv"));
  const noNotes = await crivo(["build"], { cwd });
  expect(noNotes.code).toBe(0);
  expect(noNotes.stdout + noNotes.stderr).toContain("There are no credit notes, so orcamento_recebido");
  const query = "select documento, linhas from siafi_dbt.totais_por_documento";
  const { stdout } = await crivo(["sql", query, "--on", "ted.duckdb", "--json"], { cwd });
  expect(JSON.parse(stdout)).toEqual([{ documento: "NE", linhas: 1 }]);
});

onEachEngine((engine) => {
  test("the summary has the samples' money, and an unknown event is flagged and kept apart", async () => {
    const { dir, options, lines } = await pack(engine, { samples: true });
    const notes = join(dir, "data/nc_tesouro_pos__2026/sample.csv");
    writeFileSync(notes, readFileSync(notes, "utf8").replaceAll("DEVOLUCAO DE", "PERMUTA DE"));
    const { results } = await build(options);
    expect(results.filter(({ status }) => !["success", "pass"].includes(status))).toMatchObject([
      { name: "not_null_creditos_por_plano_acao_classe", status: "warn", failures: 1 },
    ]);
    const summary = (columns: string) =>
      lines(`select plano_acao, ${columns} from siafi_dbt.ted_resumo_orcamentario order by 1`);
    expect(
      await summary(
        "num_transf, valor_firmado, orcamento_recebido, orcamento_devolvido, orcamento_nao_classificado",
      ),
    ).toEqual([
      "10|100001|120000.00|100000.00|1234.56|0.00",
      "20|100002|80000.50|50000.00|0.00|0.00",
      "30|7AAXYZ|45000.00|20000.00|0.00|2500.00",
      "40||15000.00|||",
    ]);
    expect(
      await summary(
        "empenhado, empenho_anulado, restos_a_pagar, despesas_pagas_rap, financeiro_recebido, financeiro_devolvido, dt_ingest is null",
      ),
    ).toEqual([
      "10|60000.00|1234.56|33765.44|10000.00|40000.00|5000.00|false",
      "20|38250.25|0.00|0.00|0.00|12000.00|0.00|false",
      "30|9200.00|0.00|0.00|0.00|||false",
      "40|||||||false",
    ]);
    expect(
      await lines(
        "select documento, motivo, coalesce(orcamento_recebido, empenhado, financeiro_recebido) from siafi_dbt.ted_valores_sem_plano order by 1, 2",
      ),
    ).toEqual([
      ...["NC|sem_referencia|7000.00", "NE|ambiguo|900.00", "NE|numero_desconhecido|4000.00"],
      ...["NE|sem_referencia|320.00", "NE|sem_vinculo|150.00", "PF|numero_desconhecido|3000.00"],
    ]);
  });
});

test.each(["windows-1252", "utf-16"])("an export reads the same zipped and in %s", async (encoding) => {
  const zip = new ZipWriter(new Uint8ArrayWriter());
  await zip.add(
    "Relatório.csv",
    new Uint8ArrayReader(new Uint8Array(iconv.encode(SAMPLE.replaceAll("\n", "\r\n"), encoding))),
  );
  const { tables } = await check(CONTRACT, file("ne.zip", await zip.close()));
  expect(tables.ne_tesouro).toMatchObject({ read: 18, quarantined: 2, lines: { title: 7, skipped: 1 } });
  expect(tables.ne_tesouro?.failures.map(({ example }) => example)).toMatchObject([
    { line: 26 },
    { line: 25, value: "1.2OO,00" },
  ]);
});

test("a report with other columns is refused, at the top or in a later block", async () => {
  const other = SAMPLE.replace("29,31,34,50,52", "50,52,29,31,35");
  expect((await check(CONTRACT, windows(other))).error).toMatch(
    /ne\.csv:6: missing column "despesas_pagas".*unexpected column "35"/,
  );
  expect((await check(CONTRACT, windows(SAMPLE + other))).error).toMatch(
    /ne\.csv:33: a second header starts here/,
  );
});

test("two exports of the same days stop the batch", async () => {
  const { tables } = await check(CONTRACT, [windows(SAMPLE), windows(SAMPLE.replace("320,00", "330,00"))]);
  expect(tables.ne_tesouro?.objections).toMatchObject([{ check: "exports_overlap", onFail: "stop" }]);
});

test("the demo builds the pack too", async () => {
  const cwd = folder();
  const { code, stdout } = await crivo(["demo"], { cwd });
  expect([code, stdout.includes("63 of 63 nodes passed")]).toEqual([0, true]);
  const [, query, on] = /sql "(.*)" --on (.*sample\.duckdb)/.exec(stdout);
  expect((await crivo(["sql", query, "--on", on], { cwd })).stdout).toContain("38250.25");
});

test("a subtotal is known in a column that no model reads", async () => {
  const row = { emissao_mes: "JAN/2026", ne_ccor: "990010000012026NE000001", ne_ccor_ano_emissao: "2026" };
  const { tables } = await check(
    CONTRACT,
    file("ne.csv", report(HEADERS.movements38, [row, { ...row, resultado: "Total" }])),
  );
  expect(tables.ne_tesouro).toMatchObject({ published: 1, failures: [{ check: "total_row", rows: 1 }] });
});
