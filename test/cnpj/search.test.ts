import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { activitiesOf, cnpjOf, dayOf, stateOf, statusOf, townsOf } from "../../src/cnpj/search-terms.js";
import { cnpjSearch, recipe, sql } from "../../src/index.js";
import {
  empresa,
  estabelecimento,
  loadSmallMonth,
  monthWith,
  record,
  smallPack,
  socio,
} from "../support/cnpj.js";
import { onEachDestination } from "../support/destinations.js";
import { blocks, shell } from "../support/docs.js";
import { folder } from "../support/files.js";

const shared = {
  Cnaes: [record("0111301", "Cultivo"), record("4721102", "Padaria e confeitaria, com revenda")],
  Municipios: [record("7107", "SAO PAULO"), record("7017", "SANTA BARBARA D'OESTE")],
  Empresas0: [empresa(), empresa({ cnpj_basico: "00000001", razao_social: "PADARIA DO JOÃO D'AVILA S/A" })],
};
const branch = (number, cells = {}) => estabelecimento({ cnpj_ordem: `000${number}`, ...cells });
const bakery = estabelecimento({ cnpj_basico: "00000001", cnae_fiscal_principal: "4721102" });
const july = await monthWith(
  {
    ...shared,
    Estabelecimentos0: [bakery, branch(1), branch(2), branch(3), branch(4)],
    Socios0: [socio(), socio(), socio({ nome_socio: "BELTRANO", cnpj_cpf_do_socio: "" })],
  },
  "2026-07",
);
const august = await monthWith({
  ...shared,
  Estabelecimentos0: [
    bakery,
    branch(1, { numero: "9" }),
    branch(2, { situacao_cadastral: "08", nome_fantasia: "Coca-Água" }),
    branch(3, { situacao_cadastral: "04", uf: "RJ", municipio: "7017" }),
    branch(5, { data_inicio_atividade: "20260801", data_situacao_cadastral: "20260801" }),
  ],
  Socios0: [socio(), socio({ nome_socio: "SICRANO" })],
});

onEachDestination((fresh) => {
  let on: string;
  beforeAll(async () => {
    on = await fresh();
    await loadSmallMonth({ from: july, to: on });
    await expect(recipe(["mudancas"], { on })).rejects.toThrow("--keep-previous");
    expect((await loadSmallMonth({ from: august, to: on, keepPrevious: true })).status).toBe("published");
  }, 90_000);

  test("search takes values as people type them", async () => {
    const found = async (filters) =>
      (await cnpjSearch({ on, ...filters })).map(({ cnpj }) => cnpj[7] + cnpj[11]).join();
    expect(await cnpjSearch({ on, cnpj: "11.222.333/0001-81" })).toMatchObject([
      {
        cnpj: "11222333000181",
        razao_social: "ACME LTDA",
        situacao_cadastral_descricao: "Ativa",
        municipio_nome: "SAO PAULO",
        capital_social: "15000.00",
        data_inicio_atividade: "2020-03-01",
      },
    ]);
    expect(await found({ cnpj: ["1", "11222333000181"] })).toBe("11,31");
    expect(await found({ nome: "padaria joao dávila s.a." })).toBe("11");
    expect(await found({ nome: "COCA agua" })).toBe("32");
    expect(await found({ uf: "rio de janeiro, ba", municipio: "Santa Bárbara d’Oeste" })).toBe("33");
    expect(await found({ cnae: "confeitaria, padaria" })).toBe("11");
    expect(await found({ cnae: "01", situacao: "Baixadas,4" })).toBe("32,33");
    expect(await found({ abertaDesde: "01/08/2026" })).toBe("35");
  });

  test("mudancas lists each change", async () => {
    await recipe(["mudancas"], { on });
    const rows = await sql(
      "select substr(cnpj, 12, 1) as n, mudanca, antes, depois from mudancas order by 2, 1",
      { on },
    );
    expect(rows.map((row) => Object.values(row).join("|"))).toEqual([
      "5|abertura||02",
      "2|baixa|02|08",
      "1|endereco|CENTRO, 01001000, 7107, SP|9, CENTRO, 01001000, 7107, SP",
      "3|endereco|CENTRO, 01001000, 7107, SP|CENTRO, 01001000, 7017, RJ",
      "|entrada_socio||SICRANO, ***123456**",
      "4|removido|02|",
      "|saida_socio|BELTRANO|",
      "3|situacao|02|04",
    ]);
  });
});

test("other spellings, and values that name nothing", () => {
  expect(["12.abc.345/01de-35", "191", "6990590000123"].map(cnpjOf)).toEqual([
    "12ABC34501DE35",
    "00000191",
    "06990590000123",
  ]);
  expect(["2026", "02/2026", "2026-2-3", "3.2.2026", "20260203"].map(dayOf).join()).toBe(
    "20260101,20260201,20260203,20260203,20260203",
  );
  for (const day of ["31/02/2026", "01/02/26", "ontem", ""]) expect(() => dayOf(day)).toThrow("takes a day");
  expect(() => cnpjOf("11.222.333/0001")).toThrow("takes a whole CNPJ");
  expect(() => stateOf("XX")).toThrow("takes a state");
  expect(() => statusOf("aberta")).toThrow("takes nula, ativa");
  expect(() => townsOf("paulo", [{ codigo: "7107", descricao: "SAO PAULO" }])).toThrow(
    'Did you mean "SAO PAULO"?',
  );
  expect(() => townsOf("3550308", [])).toThrow("not IBGE's");
  expect(activitiesOf("111301", [{ codigo: "0111301", descricao: null }])).toEqual(["0111301"]);
});

test("the searches and changes of docs/cnpj.md", async () => {
  const cwd = folder();
  await loadSmallMonth({ from: july, to: join(cwd, "parquet") });
  const [, search, changes] = blocks("docs/cnpj.md", "sh");
  const script = search + changes.replace("--keep-previous", `$& --from ${august} --pack ${smallPack}`);
  expect(shell(script, cwd)).toMatch(
    /\n11222333000181\tACME LTDA\t.*Wrote 1 row to padarias.xlsx.*\nabertura\t1\n/s,
  );
}, 60_000);
