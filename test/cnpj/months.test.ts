import { createHash } from "node:crypto";
import { readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { TABLES } from "../../src/cnpj/layout.js";
import { checkDigits } from "../../src/demo/cnpj-records.js";
import { writeZip } from "../../src/demo/zip-writer.js";
import { Destination } from "../../src/destination/destination.js";
import { demo, readContract, sql } from "../../src/index.js";
import { raw } from "../../src/sql/sql.js";
import { empresa, loadSmallMonth, monthWith, record, socio } from "../support/cnpj.js";
import { freshDestination, hasPostgres, onEachDestination, psql } from "../support/destinations.js";
import { folder } from "../support/files.js";

const partner = (document) =>
  socio({ identificador_de_socio: "1", nome_socio: "ACME SA", cnpj_cpf_do_socio: document });
const july = await monthWith({ Socios0: [partner("44555666000181"), socio()] }, "2026-07");
const august = await monthWith({ Socios4: partner("44555666"), Socios0: "" });
const documents = async (on) =>
  (await sql("select cnpj_cpf_do_socio as d from socios order by 1", { on })).map(({ d }) => d);
const manifestOf = (to) => JSON.parse(readFileSync(join(to, "manifest.json"), "utf8"));

async function withZip(name, edit) {
  const dir = await monthWith();
  writeFileSync(join(dir, name), edit(readFileSync(join(dir, name))));
  return dir;
}
const directoryAt = (zip) => zip.lastIndexOf("PK\x01\x02");

const BAD_MONTHS = [
  [
    "a zip is absent",
    /lacks 1 zip \(Simples\.zip\)/,
    async () => {
      const dir = await monthWith();
      rmSync(join(dir, "Simples.zip"));
      return dir;
    },
  ],
  [
    "a shard has another layout",
    /Empresas3\.zip.*\b8\b.*\b7\b/,
    () => monthWith({ Empresas3: record(..."12345678") }),
  ],
  [
    "a zip is cut",
    /Socios0\.zip: the zip is cut short/,
    () => withZip("Socios0.zip", (zip) => zip.subarray(0, 100)),
  ],
  [
    "a checksum is wrong",
    /Simples\.zip: .*fails its checksum/,
    () => withZip("Simples.zip", (zip) => zip.fill(7, directoryAt(zip) + 16, directoryAt(zip) + 20)),
  ],
  [
    "a zip uses bzip2",
    /Cnaes\.zip: .*compression method 12/,
    () => withZip("Cnaes.zip", (zip) => zip.fill(12, directoryAt(zip) + 10, directoryAt(zip) + 11)),
  ],
  [
    "a zip is of another month",
    /stamped D60808, and Socios0\.zip D60708/,
    () => withZip("Socios0.zip", () => readFileSync(join(july, "Socios0.zip"))),
  ],
  [
    "a zip holds another table",
    /Paises\.zip should hold one file with PAISCSV/,
    () => withZip("Paises.zip", () => readFileSync(join(august, "Cnaes.zip"))),
  ],
] as const;
const badMonths = await Promise.all(
  BAD_MONTHS.map(async ([name, message, make]) => ({ name, message, from: await make() })),
);

onEachDestination((fresh) => {
  test("a month commits whole, and the next replaces it exactly", async () => {
    const to = await fresh();
    expect(await loadSmallMonth({ from: july, to })).toMatchObject({ status: "published", month: "2026-07" });
    expect((await loadSmallMonth({ from: july, to })).status).toBe("unchanged");

    for (const { name, message, from } of badMonths)
      expect(await loadSmallMonth({ from, to }), name).toMatchObject({
        status: "refused",
        error: expect.stringMatching(message),
      });
    const empty = await loadSmallMonth({ from: await monthWith({ Simples: "" }), to });
    expect(empty).toMatchObject({
      status: "tripped",
      tables: { dados_simples: { objections: [{ message: "the table would be empty" }] } },
    });
    const unreadable = await loadSmallMonth({
      from: await monthWith({ Empresas0: [empresa(), record("1", "2")] }),
      to,
    });
    expect(unreadable).toMatchObject({
      status: "tripped",
      tables: { empresas: { objections: [{ check: "max_quarantined" }] } },
    });
    expect(await documents(to)).toEqual(["***123456**", "44555666000181"]);

    expect((await loadSmallMonth({ from: august, to })).status).toBe("published");
    expect(await documents(to)).toEqual(["44555666"]);
  });

  test("rows that were read and not stored fail the run, and last month stays", async () => {
    const to = await fresh();
    await loadSmallMonth({ from: july, to, tables: ["socios"] });
    const { stage } = Destination.prototype;
    const losing = vi.spyOn(Destination.prototype, "stage").mockImplementation(function (change, rows) {
      const select = raw(`select * from (${rows.select.text}) as lost where cnpj_basico = 'none'`);
      return stage.call(this, change, { ...rows, select });
    });
    await expect(
      loadSmallMonth({ from: august, to, tables: ["socios"] }).finally(() => losing.mockRestore()),
    ).rejects.toThrow("socios: 1 records were read, but 0 published and 0 quarantined.");
    expect(await documents(to)).toEqual(["***123456**", "44555666000181"]);
  });
});

test("the manifest names the month of each table, and of all only while they agree", async () => {
  const to = await freshDestination("folder");
  await loadSmallMonth({ from: july, to });
  expect(manifestOf(to)).toMatchObject({
    sourceMonth: "2026-07",
    schemaVersion: "1",
    totals: { rows: 12, files: 10 },
    tables: {
      socios: { rows: 2, file: "socios.parquet", sizeBytes: readFileSync(join(to, "socios.parquet")).length },
    },
  });
  expect(Object.keys((await loadSmallMonth({ from: august, to, tables: ["Socios"] })).tables)).toEqual([
    "socios",
  ]);
  expect(manifestOf(to).sourceMonth).toBeUndefined();
  expect(manifestOf(to).tables).toMatchObject({
    socios: { sourceMonth: "2026-08" },
    empresas: { sourceMonth: "2026-07" },
  });
});

test("a partial Parquet file never passes for a loaded table", async () => {
  const to = await freshDestination("folder");
  await loadSmallMonth({ from: august, to });
  writeFileSync(join(to, "socios.parquet"), "PAR1");
  await expect(loadSmallMonth({ from: august, to })).rejects.toThrow("has changed since crivo wrote it");
  rmSync(join(to, "socios.parquet"));
  expect((await loadSmallMonth({ from: august, to, force: true })).status).toBe("published");
  expect(await documents(to)).toEqual(["44555666"]);
});

test("--from takes a folder of months, any letter case, and only the zips of --tables", async () => {
  const from = folder({ "2026-06/x": "", "2026-07/x": "" });
  await writeZip(join(from, "2026-07", "x"), "f.k03200$z.d60708.moticsv", [Buffer.from(record("00", "A"))]);
  renameSync(join(from, "2026-07", "x"), join(from, "2026-07", "MOTIVOS.ZIP"));
  const to = await freshDestination("folder");
  expect(await loadSmallMonth({ from, to, tables: ["motivos"] })).toMatchObject({
    status: "published",
    month: "2026-07",
  });
  await expect(loadSmallMonth({ from, to, tables: ["motivo"] })).rejects.toThrow(
    'There is no table "motivo". Choose among cnaes',
  );
  await expect(loadSmallMonth({ from, to, month: "08/2026" })).rejects.toThrow("such as 2026-08");
});

test("--from refuses zips of another month than the one named", async () => {
  const from = await monthWith({}, "2026-07");
  const { error } = await loadSmallMonth({ from, month: "2026-08", to: await freshDestination("folder") });
  expect(error).toMatch(
    /extracted in 2026-07, not 2026-08\. Check the folder, or load them with --month 2026-07/,
  );
});

test.skipIf(!hasPostgres)(
  "PostgreSQL gets its keys and indexes, and stays readable during a load",
  async () => {
    const to = await freshDestination("postgres");
    await loadSmallMonth({ from: july, to });
    const counts = new Set();
    let isLoading = true;
    const loading = loadSmallMonth({ from: august, to }).finally(() => (isLoading = false));
    while (isLoading)
      counts.add((await psql(to, "set lock_timeout = '5s'; select count(*) as n from socios"))[0].n);
    expect((await loading).status).toBe("published");
    expect([[2], [2, 1]]).toContainEqual([...counts]);
    const indexes = await psql(
      to,
      "select indexdef from pg_indexes where schemaname = 'public' and tablename ~ 'empresas|estab|^socios|simples|paises'",
    );
    expect(
      indexes.map(({ indexdef }) => indexdef.replace(/CREATE |INDEX .*public\.|USING btree /g, "")).sort(),
    ).toEqual([
      "UNIQUE dados_simples (cnpj_basico)",
      "UNIQUE empresas (cnpj_basico)",
      "UNIQUE estabelecimentos (cnpj_basico, cnpj_ordem, cnpj_dv)",
      "UNIQUE paises (codigo)",
      "estabelecimentos (cnae_fiscal_principal)",
      "estabelecimentos (municipio)",
      "estabelecimentos (situacao_cadastral)",
      "estabelecimentos (uf)",
      "socios (cnpj_basico)",
      "socios (cnpj_basico, identificador_de_socio, cnpj_cpf_do_socio)",
    ]);
  },
);

test("the pack's columns change only with its schemaVersion", async () => {
  // When this fails, raise `version` in all ten contracts and add a line here. Lines are never edited.
  const COLUMNS_OF_VERSION = { 1: "10f99388e382e106" };
  const contracts = await Promise.all(
    TABLES.map(({ name }) => name)
      .sort()
      .map((name) => readContract(`packs/cnpj/${name}.yml`)),
  );
  const columns = contracts.map(({ name, columns }) => [name, columns.map(({ name, type }) => [name, type])]);
  const digest = createHash("sha256").update(JSON.stringify(columns)).digest("hex").slice(0, 16);
  expect(contracts.map(({ version }) => COLUMNS_OF_VERSION[version])).toEqual(Array(10).fill(digest));
});

test("the demo loads a month, and sets its stub company aside", async () => {
  const { cnpj, dir } = await demo(folder());
  expect(cnpj).toMatchObject({
    status: "published",
    tables: { empresas: { published: 2000, quarantined: 1 } },
  });
  expect(await sql("select count(razao_social) as n from empresas", { on: join(dir, "cnpj") })).toEqual([
    { n: 2000 },
  ]);
});

test("invented CNPJs have the official check digits", () => {
  expect(["12ABC34501DE", "00000000E08G", "112223330001"].map(checkDigits)).toEqual([35, 12, 81]);
});
