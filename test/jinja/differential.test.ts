import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { TemplateError } from "../../src/jinja/index.js";
import { randomTemplates } from "./random-templates.js";
import { render } from "./support.js";

const RECORDED = "test/jinja/fixtures/jinja2.jsonl";
const SEED = 2027;
const templates = randomTemplates(SEED, 3000);

// After a change to the grammar, name a Python that has Jinja2 to record its results again.
const python = process.env.CRIVO_RECORD_JINJA;
if (python)
  writeFileSync(
    RECORDED,
    execFileSync(python, ["test/jinja/record.py"], { input: JSON.stringify(templates) }),
  );

const recorded = readFileSync(RECORDED, "utf8")
  .trimEnd()
  .split("\n")
  .map((line) => JSON.parse(line));

/** A failure counts as Jinja2's only if it was meant, and is no accident of our own code. */
function asFailure(error: unknown) {
  if (error instanceof TemplateError && !error.cause) return null;
  throw error;
}

test("random templates give the text that Jinja2 gives, and fail where it fails", async () => {
  expect(recorded).toHaveLength(templates.length);
  for (const [index, template] of templates.entries()) {
    expect(await render(template).catch(asFailure), template).toBe(recorded[index]);
  }
});

test("they give the same when values have to be awaited", async () => {
  const later = async ([value = null]) => value;
  for (const [index, template] of randomTemplates(SEED, 1000, "later").entries()) {
    expect(await render(template, { later }).catch(asFailure), template).toBe(recorded[index]);
  }
});
