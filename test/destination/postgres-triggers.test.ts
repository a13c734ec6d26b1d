import { expect, test } from "vitest";
import { defineContract, load } from "../../src/index.js";
import { freshDestination, hasPostgres, psql } from "../support/destinations.js";
import { file } from "../support/files.js";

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

test.skipIf(!hasPostgres).each([
  ["replace", "", ["1 a", "2 b", "3 c"]],
  ["append", "", ["1 a", "2 b", "3 c"]],
  ["replace", "create unique index on t (n)", ["1 a", "3 c"]],
  ["replace", "create unique index on t (note)", ["1 a", "2 b", "3 c"]],
])("with no primary key, it fires only for rows that leave: %s %s", async (mode, setUp, leaving) => {
  const to = await freshDestination("postgres");
  const text = { type: "text", nullable: true };
  const contract = defineContract({ name: "t", mode, columns: { n: text, id: text, v: text, note: text } });
  const write = (rows) =>
    load(contract, file("t.csv", `n,id,v,note\n${rows.replaceAll(" ", ",\n")},`), { to, batch: "b" });
  // Where `n` is not unique, the first two rows are alike.
  const [one, two] = setUp.includes("(n)") ? ["p", "q"] : ["p", "p"];
  await write(`${one},1,a ${two},1,a r,2,b s,3,c t,4,`);
  await psql(
    to,
    `${setUp}; create table gone (row text);
    create function note() returns trigger language plpgsql as 'begin insert into gone values (concat_ws('' '', old.id, old.v)); return old; end';
    create trigger note after delete on t for each row execute function note()`,
  );
  expect((await write("p,1,a r,2,B t,4, u,5,e")).status).toBe("published");
  const all = async (query) => (await psql(to, `${query} order by 1`)).map(({ row }) => row);
  expect(await all("select row from gone")).toEqual(leaving);
  expect(await all("select concat_ws(' ', id, v) as row from t")).toEqual(["1 a", "2 B", "4", "5 e"]);
});
