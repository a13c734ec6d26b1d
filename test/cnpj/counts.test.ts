import { expect, test } from "vitest";
import { cnpjLoad, sql } from "../../src/index.js";
import { empresa, estabelecimento, monthWith, simples, socio } from "../support/cnpj.js";
import { freshDestination, onEachDestination } from "../support/destinations.js";

const tables = ["empresas", "estabelecimentos", "socios", "dados_simples"];

/** A month with this many rows in each large table, dealt over the shards. */
function monthOf(month, [companies, establishments, partners, regimes], more = {}) {
  const rows = (count, write) =>
    Array.from({ length: count }, (_, n) => write({ cnpj_basico: `${90_000_000 + n}` }));
  const dealt = (stem, all) =>
    Array.from({ length: 10 }, (_, shard) => [`${stem}${shard}`, all.filter((_, n) => n % 10 === shard)]);
  const shards = [
    ...dealt("Empresas", rows(companies, empresa)),
    ...dealt("Estabelecimentos", rows(establishments, estabelecimento)),
    ...dealt("Socios", rows(partners, socio)),
  ];
  return monthWith({ ...Object.fromEntries(shards), Simples: rows(regimes, simples), ...more }, month);
}

const objections = (result) =>
  tables.flatMap((name) => result.tables[name].objections.map(({ message }) => message));
const july = await monthOf("2026-07", [100, 100, 100, 100]);

onEachDestination((fresh) => {
  test("a month with clearly fewer rows trips, unless it is older than the one held", async () => {
    const to = await fresh();
    const load = async (...month) => cnpjLoad({ from: await monthOf(...month), to, tables });
    await cnpjLoad({ from: july, to, tables });
    const fallen = await load("2026-08", [98, 98, 89, 89]);
    expect(fallen.status).toBe("tripped");
    expect(objections(fallen)).toEqual([
      ...Array(2).fill("the table would shrink from 100 to 98 rows (2%), and the limit is 1%"),
      ...Array(2).fill("the table would shrink from 100 to 89 rows (11%), and the limit is 10%"),
    ]);
    expect(await sql("select count(*) as n from empresas", { on: to })).toEqual([{ n: 100 }]);

    expect((await load("2026-08", [99, 99, 90, 90])).status).toBe("published");
    expect(objections(await load("2025-01", [40, 70, 70, 70]))).toEqual([
      "the table would shrink from 99 to 40 rows (59.6%), and the limit is 50%",
    ]);
    expect(await load("2025-01", [70, 70, 70, 70])).toMatchObject({
      status: "published",
      tables: { empresas: { rows: 70, notices: ["2025-01 is older than the month that it replaces."] } },
    });
  });
});

test("an empty shard trips even a first load, and --accept publishes the rest", async () => {
  const from = await monthOf("2026-07", [20, 20, 20, 20], {
    Empresas3: "",
    Estabelecimentos9: "\n",
    Socios0: "",
  });
  const to = await freshDestination("folder");
  const result = await cnpjLoad({ from, to, tables });
  expect(result.status).toBe("tripped");
  expect(objections(result)).toEqual(
    ["Empresas3", "Estabelecimentos9", "Socios0"].map((shard) =>
      expect.stringMatching(`^${shard}\\.zip.* has 0 rows, and needs at least 1$`),
    ),
  );
  expect((await cnpjLoad({ from, to, tables, accept: true })).tables.empresas.rows).toBe(18);
});
