import { spawn } from "node:child_process";
import { once } from "node:events";
import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join, resolve } from "node:path";
import { Worker } from "node:worker_threads";
import { buildSync } from "esbuild";
import { afterAll, expect, test } from "vitest";
import { lockFile } from "../../src/runtime/lock.js";
import { Scratch } from "../../src/runtime/scratch.js";

const folder = () => mkdtempSync(join(process.env.CRIVO_TEST_ROOT, "lock-"));

// Under node_modules, so that the bundle finds DuckDB.
const bundle = resolve(`node_modules/.cache/lock-${process.pid}.mjs`);
buildSync({
  entryPoints: ["src/runtime/lock.ts"],
  bundle: true,
  format: "esm",
  packages: "external",
  platform: "node",
  outfile: bundle,
});
afterAll(() => rmSync(bundle));

const script = (body) => `import(${JSON.stringify(bundle)}).then(async ({ lockFile }) => { ${body} })`;
const start = (body, path) =>
  spawn(process.execPath, ["-e", script(body), path], { stdio: ["ignore", "pipe", "inherit"] });

async function holderOf(path) {
  const child = start(
    "console.log(Boolean(await lockFile(process.argv[1]))); setInterval(() => {}, 1000)",
    path,
  );
  const [answer] = await once(child.stdout, "data");
  return {
    hasLock: String(answer).includes("true"),
    kill: () => child.kill("SIGKILL") && once(child, "exit"),
  };
}

test("a lock holds against another process until that is killed", async () => {
  const path = join(folder(), "lock");
  const holder = await holderOf(path);
  const refused = await lockFile(path);
  await holder.kill();
  expect([holder.hasLock, refused]).toEqual([true, undefined]);
  const lock = await lockFile(path);
  expect(lock).toBeDefined();
  await lock.close();
});

test("tries from the same process, by a link or from a thread, neither get the lock nor drop it", async () => {
  const dir = folder();
  symlinkSync(dir, `${dir}-link`);
  const path = join(dir, "lock");
  const lock = await lockFile(path);
  expect(await lockFile(join(`${dir}-link`, "lock"))).toBeUndefined();
  if (process.platform === "linux") {
    const body = `require("worker_threads").parentPort.postMessage(Boolean(await lockFile(${JSON.stringify(path)})))`;
    expect(await once(new Worker(script(body), { eval: true }), "message")).toEqual([false]);
  }
  const other = await holderOf(path);
  await other.kill();
  await lock.close();
  expect(other.hasLock).toBe(false);
});

test.each([0, 100, 12_288])("a file of %i zeros, left by a crash, can be locked", async (size) => {
  const path = join(folder(), "lock");
  writeFileSync(path, Buffer.alloc(size));
  const lock = await lockFile(path);
  expect(lock).toBeDefined();
  await lock.close();
});

test("processes that remove the file as they leave never hold the lock together", async () => {
  const dir = folder();
  writeFileSync(join(dir, "count"), "0");
  const body = `const fs = require("fs/promises"), dir = process.argv[1];
    for (let done = 0; done < 25; ) {
      const lock = await lockFile(dir + "/lock");
      if (!lock) continue;
      await fs.writeFile(dir + "/count", String(Number(await fs.readFile(dir + "/count", "utf8")) + 1));
      await fs.rm(dir + "/lock");
      await lock.close();
      done++;
    }`;
  const codes = await Promise.all([1, 2, 3].map(async () => (await once(start(body, dir), "exit"))[0]));
  expect([codes, readFileSync(join(dir, "count"), "utf8")]).toEqual([[0, 0, 0], "75"]);
});

test("a run sweeps abandoned scratch folders, and leaves live and starting ones", async () => {
  const dir = folder();
  for (const name of ["dead", "live", "new"]) {
    mkdirSync(join(dir, `crivo-run-${name}`));
    writeFileSync(join(dir, `crivo-run-${name}`, "in-use"), "");
  }
  writeFileSync(join(dir, "crivo-run-new", "starting"), "");
  const holder = await holderOf(join(dir, "crivo-run-live", "in-use"));
  await (await Scratch.create(dir)).remove();
  await holder.kill();
  expect(readdirSync(dir).sort()).toEqual(["crivo-run-live", "crivo-run-new"]);
});
