import { expect, test } from "vitest";
import { check, readContract } from "../../src/index.js";
import { file } from "../support/files.js";
import { sift } from "../support/gate.js";

const contract = (column, rest = "") => file("c.yml", `name: t\ncolumns:\n  a: ${column}\n${rest}`);

test.each([
  ["{ type: text, patern: x }", "", /c.yml:3:20: unknown key "patern". Did you mean "pattern"\?/],
  ["{ type: decimal(15,2) }", "", /c.yml:3:14: .*splits a decimal type at its comma/],
  ["{ type: string }", "", /c.yml:3:8: type: expected one of text, integer/],
  ["{ nullable: true }", "", /c.yml:3:3: "type" is missing/],
  ["{ type: integer, min: 10, max: 5 }", "", /c.yml:3:32: no value can meet both min: 10 and max: 5/],
  ["{ type: integer, pattern: x }", "", /pattern needs a text column/],
  ["{ type: integer, min: ten }", "", /min: expected a number/],
  ["{ type: integer, min: { value: 1, on_fail: skip } }", "", /on_fail: expected one of "quarantine"/],
  ["{ type: integer, min: { value: 1, on_fail: nullify } }", "", /needs "nullable: true"/],
  ["{ type: { value: integer, on_fail: warn } }", "", /warn publishes NULL here/],
  ["{ type: date, date_format: dd/mm/yyyy }", "", /has no year/],
  ["{ type: timestamptz, timezone: Brasil }", "", /unknown time zone/],
  ["{ type: text }", "key: [b]", /c.yml:4:1: there is no column "b"/],
  ["{ type: text }", "breaker: { max_quarantined: 0.1 }", /c.yml:4:12: max_quarantined/],
  ["{ type: text, pattern: '(?=a)' }", "", /c.yml:3:20: pattern cannot run/],
  ["{ type: text, sql: b > 1 }", "", /c.yml:3:20: sql cannot run.*"b"/],
  ["{ type: text, sql: length(a) }", "", /must be a condition/],
  ["{ type: text", "", /c.yml:4:1: /],
])("%s %s is refused at its place", async (column, rest, message) => {
  await expect(check(contract(column, rest), file("in.csv", "a\n1\n"))).rejects.toThrow(message);
});

const CLEAN = "# Sales\nname: t\ncolumns:\n  a: { type: text }\n";

test.each([
  ["a byte order mark", `\ufeff${CLEAN}`],
  ["CRLF", CLEAN.replaceAll("\n", "\r\n")],
  ["CR", CLEAN.replaceAll("\n", "\r")],
])("a contract saved with %s is the same contract", async (_, text) => {
  const [clean, saved] = await Promise.all([CLEAN, text].map((each) => readContract(file("c.yml", each))));
  expect(saved.fingerprint).toBe(clean.fingerprint);
});

test.each([
  [`\`\`\`yaml\n${CLEAN}\`\`\`\n`, "c.yml:1:1: this line is Markdown"],
  [CLEAN.replace("name: ", "name:\u00a0"), "c.yml:2:6: this is a no-break space"],
  [CLEAN.replace("  a", "\u00a0\u00a0a"), "c.yml:4:1: this is a no-break space"],
  ["# Nothing yet\n", "c.yml is empty"],
  [Buffer.from(`\ufeff${CLEAN}`, "utf16le"), "c.yml:1: the file is not UTF-8"],
])("a contract that was pasted or saved amiss names the cause: %#", async (text, message) => {
  await expect(readContract(file("c.yml", text))).rejects.toThrow(message);
});

test("YAML does not get to turn codes into numbers", async () => {
  const { columns } = await readContract(contract("{ type: text, in: [01, 1.10, NO] }"));
  expect(columns[0].in.value).toEqual(["01", "1.10", "NO"]);
});

test("a contract written in TypeScript is checked alike", async () => {
  await expect(sift("a\n1", { a: { type: "text", gt: 1 } })).rejects.toThrow(
    /contract t, columns.a.gt: gt needs a number, date or time/,
  );
});
