import fc from "fast-check";
import { expect, test } from "vitest";
import { discardQuarantine, erase, load, prune, replay, sql, undo } from "../../src/index.js";
import { onEachDestination } from "../support/destinations.js";
import { file } from "../support/files.js";
import { Model, type Row } from "./model.js";

const STEPS = Number(process.env.CRIVO_TEST_STEPS ?? 16);

const contractOf = ({ mode, retained, isWide }: Model) => ({
  name: "t",
  mode,
  retain: { undo: retained },
  breaker: { max_quarantined: "100%", max_shrink: "100%" },
  ...(mode === "merge" && { key: ["id"], keep: { order_by: "version desc" }, delete_when: "amount = 0" }),
  columns: {
    id: { type: "integer" },
    email: { type: "text" },
    amount: { type: isWide ? "decimal(21,2)" : "integer", max: isWide ? 200 : 100 },
    version: { type: "integer" },
    ...(isWide && { note: { type: "text", optional: true } }),
  },
});

const kind = (name: string, more = {}) => fc.record({ kind: fc.constant(name), ...more });
const batch = fc.constantFrom("a", "b", "c");
const cells = fc.record({
  id: fc.integer({ min: 1, max: 4 }),
  email: fc.constantFrom("ana@example.com", "rui@example.com", "eva@example.com"),
  amount: fc.constantFrom(0, 10, 20, 150, 150, 900),
});
const loading = kind("load", { rows: fc.array(cells, { minLength: 2, maxLength: 5 }), batch });
const step = fc.oneof(
  { weight: 5, arbitrary: loading },
  { weight: 3, arbitrary: kind("undo") },
  { weight: 2, arbitrary: kind("replay") },
  kind("undo", { batch }),
  kind("retry"),
  kind("discard", { pick: fc.nat(9) }),
  kind("erase", { pick: fc.nat(9) }),
  kind("prune"),
  kind("widen"),
);

const csv = (rows: Row[]) =>
  file(
    "in.csv",
    ["id,email,amount,version", ...rows.map((row) => [row.id, row.email, row.amount, row.version])].join(
      "\n",
    ),
  );

async function apply(action, model: Model, on: string, versions: { last: number }) {
  const { table, quarantine } = model.now;
  const pick = (held) => held[action.pick % held.length]?.row;
  if (action.kind === "load") {
    const rows = action.rows.map((row) => ({ ...row, version: ++versions.last }));
    const { status, error } = await load(contractOf(model), csv(rows), { to: on, batch: action.batch });
    expect(error ?? status).toBe(model.load(rows, action.batch));
  } else if (action.kind === "retry" && model.last) {
    const { status } = await load(contractOf(model), csv(model.last.content.rows), { to: on });
    expect(status).toBe(model.retry());
  } else if (action.kind === "replay" && quarantine.length > 0) {
    expect((await replay(contractOf(model), { to: on })).error).toBeUndefined();
    model.replay();
  } else if (action.kind === "discard" && pick(quarantine)) {
    const { id } = pick(quarantine);
    const ids = await sql(`select dq_id from quarantine.t where id = '${id}'`, { on });
    await discardQuarantine({ on, ids: ids.map((row) => row.dq_id) });
    model.discard(id);
  } else if (action.kind === "undo") {
    const undone = undo("t", { on, batch: action.batch });
    if (model.undo(action.batch)) expect((await undone).rows).toBe(model.now.table.length);
    else await expect(undone).rejects.toThrow(/nothing to undo|has no batch|under "mode: append" only/);
  } else if (action.kind === "erase" && pick([...table, ...quarantine])) {
    const { email } = pick([...table, ...quarantine]);
    const { erased } = await erase("t", { on, match: { email } });
    expect(erased.table).toBe(table.filter(({ row }) => row.email === email).length);
    model.erase(email);
  } else if (action.kind === "prune") {
    await prune({ on, olderThan: "0s" });
    model.prune();
  } else if (action.kind === "widen") model.isWide = true;
}

async function stored(on: string) {
  const cells = "concat_ws(' ', id, email, cast(cast(amount as decimal(9,0)) as integer), version) as cells";
  const rows = await sql(
    `select 'table' as place, ${cells} from t union all select 'quarantine', ${cells} from quarantine.t`,
    { on },
  );
  return rows.map(({ place, cells }) => `${place} ${cells}`).sort();
}

const expected = ({ now }: Model) =>
  ["table", "quarantine"]
    .flatMap((place) =>
      now[place].map(({ row }) => `${place} ${row.id} ${row.email} ${row.amount} ${row.version}`),
    )
    .sort();

onEachDestination((fresh, destination) => {
  test.each(["replace", "append", "merge"] as const)(
    "a table under %s holds what a plain model does, after every command",
    (mode) =>
      fc.assert(
        fc.asyncProperty(
          loading,
          fc.array(step, { minLength: STEPS, maxLength: STEPS }),
          async (first, steps) => {
            // Under append only a batch that is sent again counts towards `retain`, which the model does not follow.
            const model = new Model(mode, mode === "append" ? 99 : 2);
            const [on, versions] = [await fresh(), { last: 0 }];
            for (const [index, action] of [first, ...steps].entries()) {
              await apply(action, model, on, versions);
              expect(await stored(on), `after step ${index}, ${action.kind}`).toEqual(expected(model));
            }
          },
        ),
        {
          numRuns: Number(process.env.CRIVO_TEST_RUNS ?? 1),
          seed: Number(process.env.CRIVO_TEST_SEED ?? 16) + mode.length + destination.length,
          endOnFailure: true,
        },
      ),
    120_000,
  );
});
