import { existsSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { clean } from "../../src/index.js";
import { folder } from "../support/files.js";
import { offline } from "./support.js";

const FILES = { "sql/models/a.sql": "select 1", "target/x": "", "logs/x": "" };

test("clean deletes the target folder, or else the listed ones", async () => {
  const projectDir = offline(FILES);
  expect(await clean({ projectDir })).toEqual({ removed: [join(projectDir, "target")] });
  expect(["target", "logs"].map((name) => existsSync(join(projectDir, name)))).toEqual([false, true]);
  const listed = offline({ ...FILES, "dbt_project.yml": "clean-targets: [logs, absent]" });
  expect(await clean({ projectDir: listed })).toEqual({ removed: [join(listed, "logs")] });
});

test.each([".", "sql", "sql/models/", "link/kept"])("clean refuses %s, and deletes nothing", async (path) => {
  const settings = `model-paths: [sql/models]\nclean-targets: [target, ${path}]`;
  const projectDir = offline({ ...FILES, "dbt_project.yml": settings });
  symlinkSync(folder({ "kept/x": "" }), join(projectDir, "link"));
  await expect(clean({ projectDir })).rejects.toThrow("is outside the project or holds its code");
  expect(existsSync(join(projectDir, "target/x"))).toBe(true);
});
