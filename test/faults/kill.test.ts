import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { history, loadTables, sql } from "../../src/index.js";
import { onEachDestination } from "../support/destinations.js";
import { file, folder } from "../support/files.js";

/** Raise it to kill after every step. */
const KILLS = Number(process.env.CRIVO_TEST_KILLS ?? 5);
const ROWS = 100;

const contract = (name, mode) =>
  file(
    `${name}.yml`,
    `{ name: ${name}, mode: ${mode}, key: [k], columns: { k: { type: integer }, day: { type: integer } } }`,
  );

function jobsOf(day) {
  const rows = Array.from({ length: ROWS }, (_, row) => `${day * ROWS + row},${day}`);
  const inputs = file("day.csv", ["k,day", ...rows, `bad,${day}`].join("\n"));
  return [
    { contract: contract("latest", "replace"), inputs },
    { contract: contract("log", "append"), inputs },
  ];
}

async function stateOf(on) {
  const [state] = await sql(
    `select (select max(day) from latest) as day, (select count(*) from latest) as latest, (select count(*) from log) as log,
       (select max(day) from quarantine.latest) as bad_day, (select count(*) from quarantine.log) as bad,
       (select count(*) from _crivo.quarantine_history) as archived, (select count(*) from _crivo.history) as history`,
    { on },
  );
  return state;
}

const after = (day) => ({
  day,
  latest: ROWS,
  log: day * ROWS,
  bad_day: String(day),
  bad: day,
  archived: day - 1,
  history: 2 * day,
});

async function doomedLoad(settings, killAfterMs?) {
  const child = spawn(process.execPath, ["test/faults/doomed-load.mjs", JSON.stringify(settings)], {
    stdio: ["ignore", "pipe", "inherit"],
  });
  const closed = once(child, "close");
  let output = "";
  child.stdout.on("data", (text) => (output += text));
  await Promise.race([closed, once(child.stdout, "data")]);
  const start = performance.now();
  if (killAfterMs !== undefined) setTimeout(() => child.kill("SIGKILL"), killAfterMs);
  const [, signal] = await closed;
  return { signal, steps: Number(output.split("\n")[1]), ms: performance.now() - start };
}

onEachDestination((fresh, kind) => {
  test("a killed load leaves the old state or the new, and a rerun lands the batch once", {
    timeout: 60_000 * KILLS,
  }, async () => {
    const [to, tempDir] = [await fresh(), folder()];
    let day = 0;
    while (day < 2) await loadTables(jobsOf(++day), { to });
    const { steps, ms } = await doomedLoad({ jobs: jobsOf(++day), to, tempDir, dieAt: 0 });
    const spread = Array.from(
      { length: KILLS },
      (_, index) => 1 + Math.round((index * (steps - 1)) / (KILLS - 1)),
    );
    const kills = [
      ...[...new Set(spread)].map((dieAt) => ({ dieAt, afterMs: undefined })),
      // These fall inside a statement.
      ...Array.from({ length: KILLS / 4 }, (_, index) => ({
        dieAt: 0,
        afterMs: ms * (0.9 - (2 * index) / KILLS),
      })),
    ];

    const outcomes = new Set();
    for (const { dieAt, afterMs } of kills) {
      const jobs = jobsOf(++day);
      const { signal } = await doomedLoad({ jobs, to, tempDir, dieAt }, afterMs);
      if (dieAt > 0) expect(signal).toBe("SIGKILL");
      const state = await stateOf(to);
      expect([after(day - 1), after(day)], `killed at step ${dieAt}`).toContainEqual(state);
      const { status } = await loadTables(jobs, { to, tempDir });
      expect(status).toBe(state.day === day ? "unchanged" : "published");
      expect(await stateOf(to)).toEqual(after(day));
      outcomes.add(status);
    }
    expect(outcomes.size).toBe(2);
    expect(readdirSync(tempDir)).toEqual([]);
    if (kind !== "folder") return;
    expect(JSON.parse(readFileSync(join(to, "manifest.json"), "utf8")).tables.log.rows).toBe(day * ROWS);
    expect(readdirSync(join(to, "log"))).toHaveLength(day);
    expect(readdirSync(join(to, "_crivo"))).not.toContain("staging");
  });

  test.each([
    ["undo", ["latest"], {}],
    ["erase", ["latest"], { match: { day: 2 } }],
    ["prune", [], { olderThan: "0s" }],
  ])("a killed %s leaves the old state or the new", { timeout: 120_000 }, async (name, args, options) => {
    const states = [];
    // The first run lives, and counts the steps. The second dies halfway.
    for (let [dieAt, round] = [0, 0]; round < 2; round++) {
      const to = await fresh();
      for (const day of [1, 2]) await loadTables(jobsOf(day), { to });
      const call = { name, args: [...args, { ...options, on: to }] };
      const { steps, signal } = await doomedLoad({ call, to, dieAt });
      expect(signal).toBe(dieAt > 0 ? "SIGKILL" : null);
      const isRecorded = (await history({ on: to }))[0].status !== "published";
      states.push(await stateOf(to));
      expect(states.at(-1)).toEqual(isRecorded ? states[0] : after(2));
      dieAt = Math.ceil(steps / 2);
    }
    expect(states[0]).not.toEqual(after(2));
  });

  test("a first load that is killed leaves nothing in the way of the next", async () => {
    const [to, tempDir, jobs] = [await fresh(), folder(), jobsOf(1)];
    expect((await doomedLoad({ jobs, to, tempDir, dieAt: 3 })).signal).toBe("SIGKILL");
    expect((await loadTables(jobs, { to, tempDir })).status).toBe("published");
    expect(await sql("select count(*) as n from log", { on: to })).toEqual([{ n: ROWS }]);
  });
});
