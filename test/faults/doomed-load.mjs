// Loads two tables in one run, or makes another `call` of the library, and dies of SIGKILL just after its nth step that changes the destination.
// With n = 0 it lives, and prints how many such steps it took.
import fs from "node:fs/promises";
import { createRequire, syncBuiltinESMExports } from "node:module";

const { jobs, call, to, tempDir, dieAt } = JSON.parse(process.argv[2]);
const require = createRequire(import.meta.url);
let steps = 0;

function watch(owner, name, isStep) {
  const original = owner[name];
  owner[name] = function (...args) {
    const result = original.apply(this, args);
    if (!isStep(...args)) return result;
    return result.finally(() => ++steps === dieAt && process.kill(process.pid, "SIGKILL"));
  };
}

const changes = (text) =>
  /\b(insert into|delete from|commit|detach|(create|alter|drop) (table|index))\b/.test(text);
if (to.startsWith("postgres")) {
  watch(require("pg").Client.prototype, "query", ({ text }) => changes(text));
} else if (to.endsWith(".duckdb")) {
  // The addon's own exports are read-only.
  const addon = Object.getOwnPropertyNames(require("@duckdb/node-bindings")).map((name) => [
    name,
    require("@duckdb/node-bindings")[name],
  ]);
  const module = require.cache[require.resolve("@duckdb/node-bindings")];
  module.exports = Object.fromEntries(addon);
  watch(module.exports, "query", (_, text) => changes(text));
} else {
  for (const name of ["rename", "rm", "writeFile"]) watch(fs, name, (path) => path.startsWith(to));
}
syncBuiltinESMExports();

const crivo = await import("../../dist/index.js");
console.log("started");
await (call ? crivo[call.name](...call.args) : crivo.loadTables(jobs, { to, tempDir }));
console.log(steps);
