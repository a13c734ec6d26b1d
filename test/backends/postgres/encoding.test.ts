import { describe, expect, test } from "vitest";
import { defineContract, load } from "../../../src/index.js";
import { freshDestination, hasPostgres, psql } from "../../support/destinations.js";
import { file } from "../../support/files.js";

const contract = defineContract({
  name: "t",
  mode: "replace",
  key: ["id"],
  breaker: { max_quarantined: "100%" },
  columns: { id: { type: "integer" }, v: { type: "text" } },
});

async function latin1Database(encoding = "LATIN1") {
  const url = `${await freshDestination("postgres")}_latin1`;
  const name = new URL(url).pathname.slice(1);
  await psql(
    url.replace(/_latin1$/, ""),
    `create database ${name} encoding '${encoding}' template template0`,
  );
  return url;
}

describe.skipIf(!hasPostgres)("a LATIN1 database", () => {
  test("takes accents, and the reasons for a cell so long that they cut it short", async () => {
    const to = await latin1Database();
    const long = "ã".repeat(2000);
    const result = await load(contract, file("a.csv", `id,v\n1,ação\n${long},ok\n`), { to });
    expect(result.status).toBe("published");
    expect(await psql(to, "select v, octet_length(v) as bytes from t")).toEqual([{ v: "ação", bytes: 4 }]);
    expect(await psql(to, "select id from quarantine.t")).toEqual([{ id: long }]);
  });

  test("stores an outlier's reason, even in LATIN2, which has fewer signs", async () => {
    const to = await latin1Database("LATIN2");
    const outliers = defineContract({
      name: "t",
      mode: "replace",
      columns: { n: { type: "integer", mad: 3 } },
    });
    await load(outliers, file("a.csv", `n\n${"1\n2\n3\n".repeat(40)}900\n`), { to });
    expect(await psql(to, "select n, dq_error_log::text as log from quarantine.t")).toEqual([
      { n: "900", log: expect.stringContaining("median (2 +/- ") },
    ]);
  });

  test.each([
    [
      "a good row",
      "2,5 €",
      '"€" (U+20AC). Replace it in the input, or use a database whose encoding is UTF8.',
    ],
    ["a bad row", "😀,x", '"😀" (U+1F600).'],
    ["a row with a NUL", "2,a\0b", '"␀" (U+2400), which stands for a NUL byte'],
  ])("refuses %s that it cannot hold, naming the character, and keeps the table", async (_, row, ending) => {
    const to = await latin1Database();
    await load(contract, file("a.csv", "id,v\n1,old\n"), { to });
    await expect(load(contract, file("b.csv", `id,v\n1,new\n${row}\n`), { to })).rejects.toThrow(
      `The database's encoding, LATIN1, cannot hold the character ${ending}`,
    );
    expect(await psql(to, "select v from t")).toEqual([{ v: "old" }]);
  });
});
