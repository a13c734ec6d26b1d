import { expect, test } from "vitest";
import { build, sql } from "../../src/index.js";
import { project } from "../models/support.js";

const LIMIT = "select current_setting('memory_limit') as memory";

test("--memory leaves DuckDB the same share in a build as in a query", async () => {
  const { projectDir, address, query } = await project("duckdb", {
    "models/m.sql": `{{ config(materialized='table') }} ${LIMIT}`,
  });
  await build({ projectDir, memory: "1GB" });
  expect(await query("from dw.m")).toEqual([{ memory: "534.0 MiB" }]);
  expect(await sql(LIMIT, { on: address, memory: "1GB" })).toEqual([{ memory: "534.0 MiB" }]);
  await expect(build({ projectDir, memory: "100MB" })).rejects.toThrow(
    "--memory takes a size of 400MB or more",
  );
});
