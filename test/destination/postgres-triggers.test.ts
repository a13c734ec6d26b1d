import { expect, test } from "vitest";
import { defineContract, load } from "../../src/index.js";
import { freshDestination, hasPostgres, psql } from "../support/destinations.js";

test.skipIf(!hasPostgres).each(["replace", "append"])(
  "a delete trigger fires only for keys that leave: %s",
  async (mode) => {
    const to = await freshDestination("postgres");
    const contract = defineContract({ name: "t", mode, key: ["id"], columns: { id: { type: "integer" } } });
    const write = (...ids) =>
      load(
        contract,
        ids.map((id) => ({ id })),
        { to, batch: "b" },
      );
    await write(1, 2);
    await psql(
      to,
      `create table notes as select id::integer from t;
    create function tidy() returns trigger language plpgsql as 'begin delete from notes where id = old.id; return old; end';
    create trigger tidy after delete on t for each row execute function tidy()`,
    );
    expect((await write(1, 3)).status).toBe("published");
    expect(await psql(to, "select id from notes")).toEqual([{ id: 1 }]);
    expect(await psql(to, "select id::integer from t order by 1")).toEqual([{ id: 1 }, { id: 3 }]);
  },
);
