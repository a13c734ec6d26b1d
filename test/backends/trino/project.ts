import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { crivo } from "../../support/cli.js";
import { file, folder } from "../../support/files.js";
import { cluster, describeTrino, fresh, lake, land, scratchLeft, trino } from "../../support/trino.js";

function project(schema: string) {
  const { hostname, port } = new URL(cluster.url);
  const output = {
    type: "trino",
    host: hostname,
    port: Number(port),
    user: "crivo",
    database: "iceberg",
    schema,
  };
  const incremental = (
    strategy: string,
  ) => `{{ config(materialized='incremental', unique_key='transaction_id', incremental_strategy='${strategy}') }}
    select * from {{ ref('stg_transactions') }} {% if is_incremental() %} where transaction_id >= 3 {% endif %}`;
  return folder({
    "dbt_project.yml": "name: shop\nprofile: shop\n",
    "profiles.yml": JSON.stringify({ shop: { target: "lake", outputs: { lake: output } } }),
    "seeds/rates.csv": "currency,rate,since\nBRL,1,2026-01-01T00:00:00\nUSD,5.5,2026-01-01T00:00:00\n",
    "models/stg_transactions.sql": "select * from {{ source('silver', 'transactions') }}",
    "models/merged.sql": incremental("merge"),
    "models/resent.sql": incremental("delete+insert"),
    "models/revenue.sql": `{{ config(materialized='table') }}
      select currency, sum(amount * rate) as brl, {{ dbt.dateadd('day', 1, 'min(since)') }} as since
      from {{ ref('merged') }} join {{ ref('rates') }} using (currency) group by 1`,
    "models/schema.yml": `
      sources: [{ name: silver, tables: [{ name: transactions }] }]
      models:
        - name: stg_transactions
          columns:
            - { name: transaction_id, tests: [unique] }
            - { name: customer_id, tests: [not_null] }
            - name: currency
              tests:
                - accepted_values: { values: [BRL, USD, EUR] }
                - relationships: { to: "ref('rates')", field: currency }`,
  });
}

describeTrino("a dbt project on Trino", () => {
  test("builds gold from the transactions pack, and its tests find planted violations", async () => {
    const schema = fresh("shop");
    const bronze = await land(
      Array.from({ length: 12 }, (_, row) => ({
        transaction_id: String(row + 1),
        customer_id: row === 11 ? "nobody" : "ABC-00001",
        amount: "10.00",
        currency: row < 2 ? "USD" : "BRL",
        created_at: "2026-01-02 03:04:05",
      })),
    );
    await trino("drop table if exists silver.transactions");
    const pack = file("transactions.yml", readFileSync("packs/transactions/transactions.yml"));
    const loaded = await crivo(["load", pack, bronze, "--to", lake, "--force", "--accept"]);
    expect(loaded.stdout).toContain("12 read, 11 published, 1 quarantined");

    const cwd = project(schema);
    expect((await crivo(["build"], { cwd })).stdout).toMatch(/Done. PASS=9 WARN=0 ERROR=0/);
    expect(await trino(`select * from ${schema}.revenue order by 1`)).toEqual([
      { currency: "BRL", brl: 90, since: "2026-01-02 00:00:00" },
      { currency: "USD", brl: 110, since: "2026-01-02 00:00:00" },
    ]);

    await trino(`update silver.transactions set amount = 20 where transaction_id in (1, 3);
      insert into silver.transactions values (2, null, 1, 'BRL', null), (13, 'ABC-00001', 1, 'XYZ', null)`);
    expect((await crivo(["run", "--select", "merged", "resent"], { cwd })).stdout).toMatch(
      /Done. PASS=2 WARN=0 ERROR=0/,
    );
    const totals = (model: string) =>
      `select count(*) as count, sum(amount) as amount from ${schema}.${model}`;
    expect(await trino(`${totals("merged")} union all ${totals("resent")}`)).toEqual(
      Array(2).fill({ count: 12, amount: "121.00" }),
    );

    const tested = await crivo(["test"], { cwd });
    expect(tested.code).toBe(1);
    for (const kind of ["unique", "not_null", "accepted_values", "relationships"])
      expect(tested.stdout).toMatch(new RegExp(`FAIL 1 ${kind}_stg_transactions`));
    expect(await scratchLeft()).toEqual([]);
  });
});
