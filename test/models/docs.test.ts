import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { blocks, shell } from "../support/docs.js";
import { offline } from "./support.js";

test.each(["snapshots", "atomic", "materializations"])(
  "the example of docs/%s.md prints what it shows",
  (name) => {
    const page = `docs/${name}.md`;
    const files = [...readFileSync(page, "utf8").matchAll(/```\w+\n(?:--|#) (\S+)\n(.*?)```/gs)];
    const cwd = offline(Object.fromEntries(files.map(([, path, text]) => [path, text])), {
      type: "duckdb",
      path: "shop.duckdb",
      schema: "main",
    });
    const [session] = blocks(page, "console");
    expect(shell(session.match(/(?<=^\$ ).*/gm).join("\n"), cwd)).toBe(session.replace(/^\$ .*\n/gm, ""));
  },
);
