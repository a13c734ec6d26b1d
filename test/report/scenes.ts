import { join } from "node:path";
import {
  build,
  compile,
  defineContract,
  load,
  replay,
  report,
  sourceFreshness,
  undo,
} from "../../src/index.js";
import { project } from "../models/support.js";
import { file, folder } from "../support/files.js";
import { zipped } from "../support/workbook.js";

const breaker = { max_quarantined: "100%" };
const reportOn = async (options) => (await report({ ...options, out: join(folder(), "r.html") })).file;

/** A destination with one table for each thing that can go wrong in a load. */
export async function troubledLoads(to: string) {
  const loads = async (shape, ...texts) => {
    const contract = defineContract({ breaker, ...shape });
    for (const [day, text] of texts.entries()) await load(contract, file(`day${day + 1}.csv`, text), { to });
    return contract;
  };
  const id = { type: "integer" };
  await loads({ name: "stock", columns: { id } }, "id\n1\n2", "code\n1");
  await loads({ name: "suppliers", columns: { id } }, "code\n1");
  await loads(
    { name: "prices", columns: { price: { ...id, drift: true } } },
    "price\n12\n12",
    "price\n1200\n1200\n1200",
  );
  const drift = { of: "null_share", on_fail: "warn" };
  await loads(
    { name: "visits", columns: { id, age: { ...id, nullable: true, drift } } },
    "id,age\n1,30",
    "id,age\n1,\n2,30",
  );

  const fillers = Array.from({ length: 13 }, (_, index) => `note_${index + 1}`);
  const header = ["amount", "currency", "score", ...fillers, "opened", "closed"].join();
  const row = (start, end = "1,2") => [start, ...fillers.map(() => "x"), end].join();
  const negatives = Array.from({ length: 6 }, (_, index) => row(`-${index + 1},BRL,1`));
  const dir = folder({
    "in/north/sales.csv": [
      header,
      row("-9,BRL,101"),
      ...negatives,
      row("5,BRL,102"),
      row("5,BRL,1", "77,33"),
    ].join("\n"),
    "in/south/sales.csv": [
      header,
      row("-7,BRL,1"),
      ...[" ", "\u00a0", "\u200b"].map((space) => row(`5,BRL${space},1`)),
    ].join("\n"),
    "in/west.zip": await zipped({ "rural/sales.csv": [header, row("-8,BRL,1")].join("\n") }),
  });
  const sales = defineContract({
    name: "sales",
    breaker,
    columns: {
      amount: { ...id, gt: 0 },
      currency: { type: "text", in: ["BRL"] },
      score: { ...id, max: { value: 100, on_fail: "warn" } },
      ...Object.fromEntries(fillers.map((name) => [name, { type: "text" }])),
      opened: id,
      closed: id,
    },
    rules: [{ name: "in_order", sql: "opened <= closed" }],
  });
  await load(
    sales,
    ["north/sales.csv", "south/sales.csv", "west.zip"].map((name) => join(dir, "in", name)),
    { to },
  );

  const merged = (max) => ({
    name: "customers",
    mode: "merge",
    key: ["id"],
    columns: { id, tier: { ...id, max } },
  });
  await loads(merged(3), "id,tier\n1,1\n2,5");
  await replay(defineContract(merged(5)), { to });
  await loads(merged(5), "id,tier\n1,2\n3,1");
  await undo("customers", { on: to });
  return reportOn({ on: to });
}

const AREAS = [
  "orders",
  "payments",
  "refunds",
  "shipments",
  "customers",
  "stores",
  "products",
  "suppliers",
  "invoices",
  "visits",
];
const STEPS = [
  "cleaned",
  "deduplicated",
  "typed",
  "enriched",
  "daily",
  "weekly",
  "monthly",
  "by_region",
  "for_finance",
];

/** Eight good loads; a build of 100 models with failed tests, then a `compile`; and a stale source. */
export async function troubledProject() {
  const modelOf = (area, step) => (step < 0 ? `stg_${area}` : `int_${area}_${STEPS[step]}_with_history`);
  const models = AREAS.flatMap((area, index) => [
    [`models/stg_${area}.sql`, `select * from {{ source('raw', '${AREAS[index % 8]}') }}`],
    ...STEPS.map((_, step) => [
      `models/${modelOf(area, step)}.sql`,
      `select * from {{ ref('${modelOf(area, step - 1)}') }}${step === 7 ? ` -- {{ ref('${modelOf(AREAS[(index + 3) % 10], 6)}') }}` : ""}`,
    ]),
  ]);
  const limits = { warn_after: { count: 1, period: "day" }, error_after: { count: 2, period: "day" } };
  const aged = (time) => ({ config: { freshness: limits, loaded_at_field: time } });
  const ages = { orders: aged("now() - interval '100 hours'"), payments: aged("now()") };
  const { projectDir, address } = await project("duckdb", {
    ...Object.fromEntries(models),
    "models/schema.yml": JSON.stringify({
      sources: [
        { name: "raw", schema: "main", tables: AREAS.slice(0, 8).map((name) => ({ name, ...ages[name] })) },
      ],
      models: [
        {
          name: modelOf("visits", 5),
          description: "One row for each <b>store</b> and week.",
          columns: [{ name: "id", description: "The store's number.", data_tests: ["unique"] }],
        },
        { name: modelOf("visits", 4), description: "One row for each day." },
        {
          name: modelOf("stores", 8),
          columns: [{ name: "id", data_tests: [{ accepted_values: { values: [1] } }] }],
        },
      ],
    }),
  });
  for (const name of AREAS.slice(0, 8))
    await load(defineContract({ name, columns: { id: { type: "integer" } } }), [{ id: 4711 }, { id: 4711 }], {
      to: address,
    });
  await build({ projectDir });
  await sourceFreshness({ projectDir });
  await compile({ projectDir, select: ["stg_orders"] });
  return reportOn({ on: address, projectDir });
}
