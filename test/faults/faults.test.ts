import { spawnSync } from "node:child_process";
import { appendFileSync, chmodSync, mkdirSync, readdirSync, rmdirSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { readDestination } from "../../src/destination/open.js";
import { defineContract, load, sql } from "../../src/index.js";
import { select } from "../../src/runtime/engine.js";
import { withWorkspace } from "../../src/runtime/workspace.js";
import { raw } from "../../src/sql/sql.js";
import { CLI, crivo, start } from "../support/cli.js";
import { freshDestination, onEachDestination } from "../support/destinations.js";
import { duckdb } from "../support/duckdb.js";
import { file, folder } from "../support/files.js";

const contract = () =>
  file("t.yml", "{ name: t, key: [k], columns: { k: { type: integer }, v: { type: text } } }");
const csv = (from, count) =>
  file(
    "in.csv",
    `k,v\n${Array.from({ length: count }, (_, row) => `${from + row},${(row * 2654435761).toString(36)}\n`).join("")}`,
  );
const rowsIn = async (on) => (await sql("select count(*) as n from t", { on }))[0].n;

async function loaded(to) {
  await load(contract(), csv(0, 10), { to });
  return to;
}

/** Runs the command through another that confines it. */
function confined([program, ...prefix], args) {
  return spawnSync(program, [...prefix, process.execPath, CLI, ...args], {
    encoding: "utf8",
    timeout: 60_000,
  });
}

onEachDestination((fresh, kind) => {
  test("an abort at any progress event changes nothing and leaves no scratch file", async () => {
    const [to, tempDir, input] = [await loaded(await fresh()), folder(), csv(10, 1000)];
    for (let stopAt = 1; ; stopAt++) {
      const controller = new AbortController();
      let events = 0;
      const onProgress = () => ++events === stopAt && controller.abort(new Error("stop"));
      const outcome = await load(contract(), input, {
        to,
        tempDir,
        onProgress,
        signal: controller.signal,
      }).catch((error) => error);
      expect(readdirSync(tempDir)).toEqual([]);
      if (outcome.status === "published") break;
      expect(outcome.message).toBe("stop");
      expect(await rowsIn(to)).toBe(10);
    }
    expect(await rowsIn(to)).toBe(1010);
  });

  test("two writers at once both land, and the same file only once", async () => {
    const [to, same] = [await fresh(), csv(100, 50)];
    const runs = await Promise.all(
      [same, same, csv(200, 7)].map((input) => crivo(["load", contract(), input, "--to", to])),
    );
    // DuckDB lets one process at a time open a file, so there the others are told to come back.
    for (const [index, { code, stderr }] of runs.entries()) {
      if (kind !== "duckdb" || code === 0) expect(code, stderr).toBe(0);
      else {
        expect(stderr).toContain("wait for it, and run this again");
        await load(contract(), index < 2 ? same : csv(200, 7), { to });
      }
    }
    expect(await rowsIn(to)).toBe(57);
  });

  test("a disk that takes no more says so, and changes nothing", async () => {
    const [to, tempDir, input] = [await loaded(await fresh()), folder(), csv(10, 100_000)];
    const { status, stderr } = confined(
      ["sh", "-c", 'ulimit -f 500 && exec "$@"', "sh"],
      ["load", contract(), input, "--to", to, "--temp-dir", tempDir],
    );
    expect(stderr).toMatch(/^error: .*Free some space/s);
    expect(status).toBe(2);
    expect(await rowsIn(to)).toBe(10);
    expect(readdirSync(tempDir)).toEqual([]);
    expect((await load(contract(), input, { to })).status).toBe("published");
  });
});

test.each([
  ["SIGINT", 130],
  ["SIGTERM", 143],
] as const)("%s ends a load cleanly", async (signal, exitCode) => {
  const [to, tempDir] = [await loaded(await freshDestination("folder")), folder()];
  const { child, done } = start(["load", contract(), csv(10, 300_000), "--to", to, "--temp-dir", tempDir]);
  await vi.waitFor(() => expect(readdirSync(tempDir)).not.toEqual([]), { timeout: 30_000, interval: 2 });
  child.kill(signal);
  expect(await done).toMatchObject({ code: exitCode, stderr: expect.stringContaining("Interrupted.") });
  expect(await rowsIn(to)).toBe(10);
  expect(readdirSync(tempDir)).toEqual([]);
});

test("output that cannot be written is an error, and a reader that leaves early is none", async () => {
  const args = ["sql", "select * from range(100000)", "--on", folder()];
  const full = confined(["sh", "-c", 'exec "$@" >/dev/full', "sh"], args);
  expect(full).toMatchObject({ status: 2, stderr: expect.stringContaining("Free some space") });
  const early = confined(["bash", "-c", 'set -o pipefail; "$@" | head -1', "bash"], args);
  expect(early).toMatchObject({ status: 0, stdout: "range\n", stderr: "" });
});

test("a run that cannot finish an earlier commit does not keep the folder's lock", async () => {
  const to = await loaded(await freshDestination("folder"));
  const record = join(to, "_crivo/commit.json");
  mkdirSync(record);
  await expect(load(contract(), csv(10, 5), { to })).rejects.toThrow("Cannot write the folder");
  rmdirSync(record);
  const onProgress = (event) => expect(event.kind, event.message).toBe("progress");
  expect((await load(contract(), csv(10, 5), { to, onProgress })).status).toBe("published");
});

test("a file that grows while it is read is refused", async () => {
  const [to, input] = [await loaded(await freshDestination("folder")), csv(10, 100)];
  let hasGrown = false;
  const onProgress = ({ task }) => {
    if (!hasGrown && task?.startsWith("reading")) appendFileSync(input, "999,late\n");
    hasGrown ||= task?.startsWith("reading");
  };
  expect((await load(contract(), input, { to, onProgress })).error).toContain(
    "the file changed while it was read",
  );
  expect(await rowsIn(to)).toBe(10);
});

test("a Parquet file that is replaced while it is judged is refused", async () => {
  const to = await loaded(await freshDestination("folder"));
  const input = join(folder(), "in.parquet");
  await duckdb(`copy (select 99 as k, 'a' as v) to '${input}'`);
  const onProgress = ({ task }) => task?.startsWith("comparing") && utimesSync(input, 1, 1);
  expect((await load(contract(), input, { to, onProgress })).error).toContain(
    "the file changed while it was read",
  );
});

test.each([
  ["replace", 2, [{ v: "new" }]],
  ["append", 1, [{ v: "old" }]],
] as const)("a reader of a folder sees one state while a run commits under %s", async (mode, reads, rows) => {
  const to = await freshDestination("folder");
  const day = (v) =>
    load(defineContract({ name: "t", mode, columns: { v: { type: "text" } } }), [{ v }], { to });
  await day("old");
  const seen = [];
  await withWorkspace({}, (workspace) =>
    readDestination(to, workspace, async (destination) => {
      const engine = await destination.engine();
      if (seen.length === 0) await day("new");
      seen.push(await select(engine, raw("select v from t")));
    }),
  );
  expect([seen.length, seen.at(-1)]).toEqual([reads, rows]);
});

test.each(["", "t", "quarantine/t", "_crivo/history"])(
  "a read-only folder (%j) is refused before anything changes",
  async (inner) => {
    const to = await loaded(await freshDestination("folder"));
    // Root passes over permissions unless it gives up the right to.
    const asUser =
      process.getuid() === 0
        ? ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"]
        : ["env"];
    chmodSync(join(to, inner), 0o555);
    const { status, stderr } = confined(asUser, ["load", contract(), csv(10, 5), "--to", to]);
    chmodSync(join(to, inner), 0o755);
    expect(stderr).toContain("permissions");
    expect(status).toBe(2);
    expect(await rowsIn(to)).toBe(10);
  },
);
