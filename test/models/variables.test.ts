import { afterEach, expect, test, vi } from "vitest";
import { build, ls } from "../../src/index.js";
import { project } from "./support.js";

afterEach(() => vi.unstubAllEnvs());

test("the library honours or refuses each DBT_ variable, and an option overrides it", async () => {
  const { projectDir, query } = await project("duckdb", {
    "models/a.sql": "select 1 as n",
    "models/b.sql": "select * from {{ ref('a') }}",
  });
  vi.stubEnv("DBT_PROJECT_DIR", projectDir);
  vi.stubEnv("DBT_EMPTY", "true");
  await build();
  expect(await query("from dw.b")).toEqual([]);
  await build({ empty: false });
  expect(await query("from dw.b")).toEqual([{ n: 1 }]);
  vi.stubEnv("DBT_RESOURCE_TYPES", "seed test");
  expect(await ls()).toEqual([]);
  vi.stubEnv("DBT_EMPTY", "maybe");
  await expect(build()).rejects.toThrow('DBT_EMPTY must be true or false, not "maybe"');
  vi.stubEnv("DBT_SAMPLE", "3 days");
  await expect(build()).rejects.toThrow("Unset DBT_SAMPLE");
});
