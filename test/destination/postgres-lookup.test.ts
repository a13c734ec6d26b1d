import { expect, test } from "vitest";
import { withDestination } from "../../src/destination/open.js";
import { defineContract, load } from "../../src/index.js";
import { select } from "../../src/runtime/engine.js";
import { withWorkspace } from "../../src/runtime/workspace.js";
import { raw } from "../../src/sql/sql.js";
import { freshDestination, hasPostgres } from "../support/destinations.js";

const keys = {
  code: { type: "text", of: (n) => `l'été "${n}" \\` },
  big: { type: "integer", of: (n) => 2n ** 60n + BigInt(n) },
  price: { type: "decimal(30,2)", of: (n) => `1234567890123456789${n}.10` },
  ratio: { type: "float", of: (n) => n / 7 },
  day: { type: "date", of: (n) => new Date(n * 864e5) },
  instant: { type: "timestamptz", of: (n) => new Date(n * 1001) },
};
const mapKeys = (map) => Object.fromEntries(Object.entries(keys).map(([name, key]) => [name, map(key)]));
const contract = defineContract({
  name: "t",
  key: Object.keys(keys),
  columns: mapKeys(({ type }) => ({ type })),
});
const rows = (from, count) => Array.from({ length: count }, (_, n) => mapKeys(({ of }) => of(from + n)));

test.skipIf(!hasPostgres)(
  "PostgreSQL sends only the rows with a small batch's keys, whatever their types",
  async () => {
    const to = await freshDestination("postgres");
    await load(contract, rows(0, 400), { to });
    const { columns } = contract;
    const countAmong = (limit) =>
      withWorkspace({}, (workspace) =>
        withDestination(to, { access: "read" }, workspace, async (destination) => {
          const some = raw(`${(await destination.read(contract)).text} limit ${limit}`);
          const found = await destination.read(contract, columns, { columns, rows: some });
          return (await select(workspace.duckdb, found)).length;
        }),
      );
    expect([await countAmong(3), await countAmong(300)]).toEqual([3, 400]);
    expect((await load(contract, rows(398, 30), { to })).tables.t).toMatchObject({
      published: 28,
      quarantined: 2,
    });
  },
);
