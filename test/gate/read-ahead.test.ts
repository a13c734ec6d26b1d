import { expect, test } from "vitest";
import { defineContract, loadTables, sql } from "../../src/index.js";
import { onEachDestination } from "../support/destinations.js";
import { file } from "../support/files.js";

const job = (name, inputs) => ({
  contract: defineContract({ name, mode: "replace", key: "x", columns: { x: { type: "text" } } }),
  inputs,
});
const small = file("small.csv", "x\na\n");
const large = file("large.csv", ["x", ...Array(500_000).keys()].join("\n"));

onEachDestination((fresh) => {
  test("a refusal or an abort while an earlier table is staged changes nothing, and starts no other", async () => {
    const to = await fresh();
    await loadTables([job("a", small)], { to });
    const tasks = new Set();
    const onProgress = ({ task }) => tasks.add(task);
    const waiting = [job("a", large), job("b", small)];

    const refused = await loadTables([...waiting, job("c", file("c.csv", "y\n1\n"))], { to, onProgress });
    expect(refused.error).toMatch(/c\.csv:1: no row names the contract's columns/);
    expect(tasks).toContain("judging a");
    expect(tasks).not.toContain("judging b");

    const controller = new AbortController();
    const path = async () => {
      controller.abort();
      return small;
    };
    await expect(
      loadTables([...waiting, job("c", { name: "c.csv", path })], { to, signal: controller.signal }),
    ).rejects.toMatchObject({ name: "AbortError" });
    expect(await sql("select x from a", { on: to })).toEqual([{ x: "a" }]);
  });
});
