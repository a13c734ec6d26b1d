import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { Uint8ArrayReader, Uint8ArrayWriter, ZipWriter } from "@zip.js/zip.js";
import { expect, test } from "vitest";
import { defineContract, load, report, sql } from "../../src/index.js";
import { id } from "../../src/sql/sql.js";
import { crivo } from "../support/cli.js";
import { freshDestination, hasPostgres, onEachDestination } from "../support/destinations.js";
import { file, folder } from "../support/files.js";

const NAMES = [`a"; drop table t; --`, "l'été.x (kg)", "../../up", "<b>*?[x]{y}\\ $1 %s", "constructor"];
const CELLS = [...NAMES, "\\.", "\\N", "NULL", "=1+1", "'=1", " padded ", "two\r\nlines", "\u001b[2J", "💥"];
const quoted = (text) => `"${text.replaceAll('"', '""')}"`;
const open = { max_quarantined: "100%" };

async function roundTrip(to, name, format?) {
  const contract = file(
    "t.yml",
    JSON.stringify({
      ...{ name, schema: name, key: [name], indexes: [[name]], breaker: open },
      columns: { [name]: { type: "text" }, n: { type: "integer", min: { value: 0, name } } },
    }),
  );
  const lines = CELLS.flatMap((cell, index) => [
    `${quoted(cell)},${index}`,
    `${quoted(`${cell}!`)},${-1 - index}`,
  ]);
  const input = file(`${name.replaceAll("/", "")}.csv`, [`${quoted(name)},n`, ...lines].join("\n"));
  const result = await load(contract, input, { to, batch: name, format });
  expect(result.status).toBe("published");
  const rows = (schema, order) =>
    sql(`select ${id(name).text} as cell, * from ${id(schema, name).text} order by ${order}`, { on: to });
  expect((await rows(name, "n")).map((row) => [row.cell, row.dq_batch])).toEqual(
    CELLS.map((cell) => [cell, name]),
  );
  const bad = await rows("quarantine", "dq_line");
  expect(bad.map((row) => [row.cell, row.dq_source])).toEqual(CELLS.map((cell) => [`${cell}!`, input]));
  expect(JSON.parse(bad[0].dq_error_log)[0].check).toBe(name);
}

onEachDestination((fresh, kind) => {
  test("names and cells come back as they went in", async () => {
    const to = await fresh();
    for (const name of NAMES) await roundTrip(to, name);
    const { tables, file } = await report({ on: to, out: join(folder(), "r.html") });
    expect(tables).toEqual(NAMES);
    expect(readFileSync(file, "utf8").match(/5 of 14 rows/g)).toHaveLength(NAMES.length);
    if (kind !== "postgres") expect(readdirSync(dirname(to))).toHaveLength(1);
  });
});

test("they do in CSV too, in a folder whose own name is odd", async () => {
  const to = join(folder(), "it's a=b [1] *");
  for (const name of NAMES.slice(0, 4)) await roundTrip(to, name, "csv");
});

test("a zip member's name is a label, never a path", async () => {
  const writer = new ZipWriter(new Uint8ArrayWriter(), { useWebWorkers: false });
  await writer.add("../../escaped'.csv", new Uint8ArrayReader(Buffer.from("k\nbad\n1")));
  const root = folder({ "a/b/in.zip": await writer.close() });
  const [to, input] = [join(root, "a/b/out"), join(root, "a/b/in.zip")];
  const contract = defineContract({ name: "t", columns: { k: { type: "integer" } }, breaker: open });
  await load(contract, input, { to, tempDir: join(root, "a/b") });
  expect(await sql("select dq_source from quarantine.t", { on: to })).toEqual([
    { dq_source: `${input}/../../escaped'.csv` },
  ]);
  expect(readdirSync(root, { recursive: true }).filter((path) => path.includes("escaped"))).toEqual([]);
});

test("nothing from a file can drive the terminal", async () => {
  const contract = file("t.yml", "{ name: t, columns: { k: { type: integer } } }");
  for (const content of ["k\n\u001b[2J\u009b\u202e", "k,\u001b[2J\n1,2"]) {
    const { stdout, stderr } = await crivo(["check", contract, file("\u001b]0;x.csv", content)]);
    expect(stdout + stderr).toContain("\\u001b[2J");
    expect([...(stdout + stderr)].filter((mark) => "\u001b\u009b\u202e".includes(mark))).toEqual([]);
  }
});

test.skipIf(!hasPostgres)("a database's password is in no output and no stored state", async () => {
  const plain = await freshDestination("postgres");
  const to = `${plain.replace("postgres@", "postgres:s3cr%40t@")}?password=s3cr`;
  const [contract, out] = [
    file("t.yml", "{ name: t, columns: { k: { type: integer } } }"),
    join(folder(), "r.html"),
  ];
  const runs = [
    await crivo(["load", contract, file("in.csv", "k\n1"), "--to", to, "--json"]),
    await crivo(["report", "--out", out], { env: { CRIVO_DEST: to } }),
    await crivo(["sql", "select 1", "--on", to.replace("test_", "gone_")]),
    await crivo(["sql", "select 1", `--onn=${to}`]),
    await crivo(["load", "--help"], { env: { CRIVO_DEST: to } }),
  ];
  expect(runs.map(({ code }) => code)).toEqual([0, 0, 2, 2, 0]);
  const stored = await sql("select detail from _crivo.history union all select value from _crivo.state", {
    on: plain,
  });
  expect(JSON.stringify([runs, stored, readFileSync(out, "utf8")])).not.toContain("s3cr");
});
