import { expect, test } from "vitest";
import { describeTrino, fresh, trino } from "../../support/trino.js";

describeTrino("Trino's protocol", () => {
  test("session properties accumulate and clear", async () => {
    const rows = await trino(`set session query_max_run_time = '7h'; set session query_max_cpu_time = '7h';
      set session query_max_planning_time = '7h'; set session query_max_run_time = '7 d';
      reset session query_max_cpu_time; show session like 'query_max%time'`);
    expect(rows.filter((row) => row.Value !== row.Default).map((row) => `${row.Name} ${row.Value}`)).toEqual([
      "query_max_planning_time 7h",
      "query_max_run_time 7 d",
    ]);
  });

  test("the schema and prepared statements last until they are changed", async () => {
    const prepared = `use system.runtime; prepare a from select 'x=1, é+' as text, current_catalog as c, current_schema as s;
      prepare b from select 2; deallocate prepare b`;
    expect(await trino(`${prepared}; execute a`)).toEqual([{ text: "x=1, é+", c: "system", s: "runtime" }]);
    await expect(trino(`${prepared}; execute b`)).rejects.toThrow("Prepared statement not found: b");
  });

  test("an error has its kind", async () => {
    const [table, view] = [fresh("table"), fresh("view")];
    await trino(
      `create schema if not exists tests; create table ${table} as select 'x' as a; create view ${view} as select 1 as a`,
    );
    const kinds = {
      "select * from absent": "missing table",
      [`create view ${view} as select 1 as a`]: "already exists",
      [`show create table ${view}`]: "statement",
      [`alter view ${view} rename to ${table}`]: "already exists",
      [`drop table ${view}`]: "statement",
      [`select cast(a as integer) from ${table}`]: "data",
      "select 'unclosed": "statement",
    };
    for (const [statement, kind] of Object.entries(kinds))
      expect.soft(await trino(statement).catch((error) => error.kind), statement).toBe(kind);
  });
});
