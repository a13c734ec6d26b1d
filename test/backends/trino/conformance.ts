import { expect, test } from "vitest";
import {
  type Contract,
  type ContractInput,
  defineContract,
  type Inputs,
  load,
  sql,
} from "../../../src/index.js";
import { freshDestination } from "../../support/destinations.js";
import { describeTrino, fresh, lake, land } from "../../support/trino.js";
import { type Case, FIXES, RULES, TYPES } from "./cases.js";

/** All that a load leaves and reports, less what says where a row came from. */
async function outcome(contract: Contract, inputs: Inputs, on: string) {
  const { name } = contract;
  const { status, error, tables } = await load(contract, inputs, { to: on, accept: true });
  expect([status, error]).toEqual(["published", undefined]);
  const { read, failures, fixes, objections } = tables[name] ?? expect.unreachable();
  const rejected = await sql(`select * from quarantine.${name} order by cast(id as integer), dq_error_log`, {
    on,
  });
  const findings = `select column_name, check_name, value from _crivo.findings where table_name = '${name}' order by 1, 2`;
  return {
    report: { read, fixes, objections, failures: failures.map(({ example: _, ...failure }) => failure) },
    published: await sql(`select * from ${name} order by id`, { on }),
    quarantined: rejected.map(({ dq_id, dq_source, dq_line, dq_batch, dq_error_log, ...cells }) => ({
      ...cells,
      log: JSON.parse(dq_error_log as string),
    })),
    findings: failures.some(({ onFail }) => onFail === "nullify") ? await sql(findings, { on }) : [],
  };
}

async function onBoth(
  input: Omit<ContractInput, "name"> & { name?: string },
  records: Record<string, string | null>[],
) {
  const contract = defineContract({ name: fresh("conformance"), mode: "replace", ...input });
  const onDuckDb = await outcome(contract, records, await freshDestination("duckdb"));
  expect(await outcome(contract, await land(records), lake)).toEqual(onDuckDb);
  return onDuckDb;
}

/** Each cell gets a row of its own, with NULL in the other columns. */
async function conforms(cases: Record<string, Case>) {
  const cells = Object.entries(cases).flatMap(([name, [, good, bad]]) =>
    [...Object.keys(good), ...bad].map((cell) => ({ name, cell })),
  );
  const columns = Object.entries(cases).map(([name, [column]]) => [name, { ...column, nullable: true }]);
  const { published } = await onBoth(
    { columns: { id: { type: "integer" }, ...Object.fromEntries(columns) } },
    cells.map(({ name, cell }, index) => ({ id: String(index), [name]: cell })),
  );
  const values = Object.fromEntries(Object.keys(cases).map((name) => [name, {} as Record<string, unknown>]));
  for (const row of published) {
    const { name, cell } = cells[row.id as number];
    values[name][cell] = row[name];
  }
  expect(values).toEqual(Object.fromEntries(Object.entries(cases).map(([name, [, good]]) => [name, good])));
}

describeTrino("DuckDB and Trino publish the same rows and log the same errors", () => {
  test("for every type", () => conforms(TYPES));

  test("for the fixes that convert a cell", () => conforms(FIXES));

  test("for every form fix and rule on a column", () => conforms(RULES));

  test("for rules on rows, across rows and on the batch", async () => {
    const rows = [
      ["1", "a", "1", null, "2026-01-01"],
      ["2", "a", "1", "1", "2026-01-02"],
      ["3", "a", "1", "1", "never"],
      ["4", "b\0", "1", "9", "2026-01-01"],
      ["5", "", "1", "5", "2026-01-01"],
      ["6", "c\0", "2", "1", "2026-01-01"],
      ["7", "d", "3", "1", "2026-01-01"],
    ];
    const { published, quarantined, report } = await onBoth(
      {
        read: { strip_nul: true },
        key: ["code", "part"],
        keep: { order_by: "seen desc" },
        columns: {
          id: { type: "integer" },
          code: { type: "text", header: "codigo" },
          part: { type: "integer" },
          parent: { type: "integer", nullable: true },
          seen: { type: "date", freshness: "2d" },
          absent: { type: "text", optional: true },
        },
        rules: [
          { name: "not_own_parent", sql: "parent <> id -- a comment" },
          { name: "known_part", sql: "part in (select * from (values (1), (2)))" },
          { name: "one_a_day", unique: ["parent", "seen"], on_fail: "warn" },
          { name: "enough", aggregate: "sum(part) > 100" },
        ],
        row_count: { min: 5 },
      },
      rows.map(([id, codigo, part, parent, seen]) => ({ id, codigo, part, parent, seen })),
    );
    expect(published.map(({ id, code }) => [id, code])).toEqual([
      [2, "a"],
      [4, "b"],
      [6, "c"],
    ]);
    expect(quarantined.map(({ log }) => log.map(({ check }: { check: string }) => check).join())).toEqual([
      "key",
      "type,key",
      "not_null,not_own_parent",
      "known_part,one_a_day",
    ]);
    expect(report.objections.map(({ check }) => check)).toEqual([
      "max_quarantined",
      "row_count",
      "seen.freshness",
      "enough",
    ]);
  });

  test("for references", async () => {
    const parents = [null, "0", "9", "2"];
    const name = fresh("conformance");
    const parent = { type: "integer", nullable: true, references: `${name}.id` } as const;
    const { quarantined } = await onBoth(
      { name, columns: { id: { type: "integer" }, parent } },
      parents.map((parent, id) => ({ id: String(id), parent })),
    );
    expect(quarantined.map(({ id, log }) => [id, log[0].message])).toEqual([
      ["2", `must be in ${name} (id)`],
      ["3", `refers to a row of ${name} that is not published`],
    ]);
  });
});
