import { execFile } from "node:child_process";
import { createReadStream, readdirSync, readFileSync } from "node:fs";
import { join, win32 } from "node:path";
import { Readable } from "node:stream";
import { promisify } from "node:util";
import { gzipSync } from "node:zlib";
import { DuckDBInstance } from "@duckdb/node-api";
import { describe, expect, test } from "vitest";
import { check, infer, load, sql } from "../../src/index.js";
import { withSlashes } from "../../src/read/inputs/inputs.js";
import { CLI, crivo, start } from "../support/cli.js";
import { freshDestination, hasPostgres, onEachDestination, psql } from "../support/destinations.js";
import { blocks } from "../support/docs.js";
import { file, folder } from "../support/files.js";
import { serve } from "../support/loopback.js";

const ids = { name: "t", mode: "append", columns: { id: { type: "integer" } } };
const CSV = "id\n1\n2\n";

describe("headers", () => {
  test("follow a redirect within the origin, and none from there on", async () => {
    const seen = [];
    const hop = (next) => (request, response) => {
      seen.push(`${request.url} ${request.headers["x-api-key"]}`);
      const location = next(request.url);
      if (location) response.writeHead(302, { location }).end();
      else response.end(CSV);
    };
    const first = await serve(hop((url) => ({ "/a": "/b", "/b": `${other}/c` })[url]));
    const other = await serve(hop(() => `${first}/d`));
    const { tables } = await check(ids, `${first}/a`, { headers: { "X-Api-Key": "hush" } });
    expect(tables.t.published).toBe(2);
    expect(seen).toEqual(["/a hush", "/b hush", "/c undefined", "/d undefined"]);
  });

  test("are in no message and no stored file", async () => {
    const url = await serve(({ headers }, response) =>
      headers.authorization === "Bearer hush"
        ? response.end(CSV)
        : response.writeHead(401).end(headers.authorization),
    );
    const cwd = folder({ "sales.yml": JSON.stringify(ids) });
    const script = blocks("docs/inputs.md", "sh")[1].replace("crivo", `"${process.execPath}" "${CLI}"`);
    const shown = await promisify(execFile)("bash", ["-ec", script], {
      cwd,
      env: { SALES_URL: url, TOKEN: "hush" },
    });
    expect(shown.stdout).toContain("2 published");
    const stored = readdirSync(cwd, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map((entry) => readFileSync(join(entry.parentPath, entry.name), "utf8"));
    const denied = await check(ids, url, { headers: { authorization: "hush" } });
    expect(denied.refusal).toMatchObject({
      code: "unavailable",
      message: expect.stringContaining("--header"),
    });
    const invalid = await check(ids, url, { headers: { a: "hush\nhush" } }).catch(String);
    expect(invalid).toContain("A header is not valid");
    const malformed = await crivo(["check", "sales.yml", url, "--header", "hush"], { cwd });
    expect(malformed).toMatchObject({ code: 2, stderr: expect.stringContaining("'Name: value'") });
    expect(JSON.stringify([shown, stored, denied, invalid, malformed])).not.toContain("hush");
  });
});

describe("{ name, data }", () => {
  test.each([
    ["a Buffer", () => gzipSync(CSV)],
    ["an ArrayBuffer", () => new TextEncoder().encode(CSV).buffer],
    ["a Blob", () => new Blob([CSV])],
    ["a Node stream", () => Readable.from([Buffer.from("id\n1"), Buffer.from("\n2\n")])],
    ["a web stream", () => new Response(CSV).body],
  ])("takes %s", async (_, data) => {
    const { tables } = await check(ids, [{ name: "up.csv", data: data() }, file("b.csv", "id\n3\n")]);
    expect(tables.t).toMatchObject({ published: 3, inputs: ["up.csv", expect.stringContaining("b.csv")] });
  });

  test("a stream that fails, even at once, fails the run", async () => {
    const data = createReadStream(join(folder(), "absent.csv"));
    await expect(load(ids, { name: "a", data }, { to: folder() })).rejects.toThrow("ENOENT");
    await expect(check(ids, { name: "a", data: Readable.from([{ id: 1 }]) })).rejects.toThrow(
      '"data" must give bytes',
    );
  });

  test("records with these two keys are still records", async () => {
    const contract = {
      name: "t",
      mode: "append",
      columns: { name: { type: "text" }, data: { type: "text" } },
    };
    expect((await check(contract, [{ name: "a", data: "b" }])).tables.t.inputs).toEqual(["objects"]);
  });
});

test("/dev/stdin is read when Node starts the command", async () => {
  const { child, done } = start(["check", file("c.yml", JSON.stringify(ids)), "/dev/stdin", "--rows", "5"]);
  child.stdin.end("id\n1\nx\n");
  expect(await done).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/\n\/dev\/stdin:3: id\.type .*"x"\n/),
  });
});

test("Windows's separators become a glob's", () => {
  expect(withSlashes("C:\\drop\\**\\*.csv", win32.sep)).toBe("C:/drop/**/*.csv");
  expect(withSlashes("drop/a\\*.csv", "/")).toBe("drop/a\\*.csv");
});

describe("DEST#TABLE", () => {
  const exact = {
    name: "t",
    mode: "append",
    read: { decimal: "," },
    breaker: { max_quarantined: "100%" },
    columns: {
      big: { type: "decimal(38,0)" },
      amount: { type: "decimal(20,3)" },
      ratio: { type: "float" },
      day: { type: "date", date_format: "%d/%m/%Y" },
      seen: { type: "timestamptz" },
      ok: { type: "boolean" },
      note: { type: "text" },
      tags: { type: "text" },
    },
  };
  const create = (big, amount) => `create schema raw; create table raw."Orders" as select
    cast('12345678901234567890123456789012345678' as ${big}) as big, cast('1.234' as ${amount}) as amount,
    cast('0.30000000000000004' as float8) as ratio, date '2026-01-02' as day, timestamptz '2026-01-02 03:04:05.678901-03' as seen,
    true as ok, 'a "b",' || chr(10) || 'ç' as note, array[1, 2] as tags`;
  const expectExact = async (source) => {
    const to = await freshDestination("folder");
    expect((await load(exact, `${source}#raw.Orders`, { to })).tables.t.failures).toEqual([]);
    expect(await sql("select * exclude (dq_batch) from t", { on: to })).toEqual([
      {
        big: "12345678901234567890123456789012345678",
        amount: "1.234",
        ratio: 0.30000000000000004,
        day: "2026-01-02",
        seen: expect.stringMatching(/^2026-01-02.06:04:05\.678901/),
        ok: true,
        note: 'a "b",\nç',
        tags: "[1,2]",
      },
    ]);
  };

  test("keeps the values of DuckDB's own table", async () => {
    const path = join(folder(), "theirs.duckdb");
    const instance = await DuckDBInstance.create(path);
    const connection = await instance.connect();
    await connection.run(create("hugeint", "decimal(9,3)"));
    connection.closeSync();
    instance.closeSync();
    await expectExact(path);
  });

  test.skipIf(!hasPostgres)(
    "keeps the values of PostgreSQL's own table, and hides its password",
    async () => {
      const url = await freshDestination("postgres");
      await psql(url, create("numeric", "numeric"));
      await expectExact(url);
      expect((await infer(`${url}#raw.Orders`)).yaml).toMatch(
        /name: orders\n.*amount:.*decimal.*day:.*date/s,
      );
      await psql(url, "create table n as select * from (values (1.0), (null), ('NaN'), (2.5)) as v (id)");
      const secret = url.replace("@", ":hush@");
      const { tables, errors } = await check(ids, `${secret}#N`, { rows: 9 });
      expect(tables.t).toMatchObject({ read: 4, inputs: [`${url}#N`] });
      expect(errors.map(({ value }) => value)).toEqual([null, "NaN", "2.5"]);
      await expect(check(ids, secret)).rejects.toThrow(`${url} names no table`);
      expect(await psql(url, "select from pg_namespace where nspname ~ 'crivo'")).toEqual([]);
    },
  );

  onEachDestination((fresh) => {
    test("checks and loads a table of the destination itself", async () => {
      const to = await fresh();
      await load({ ...ids, mode: "replace" }, file("a.csv", CSV), { to });
      const copy = { ...ids, name: "copy", columns: { id: { type: "integer", max: 1 } } };
      expect((await check(copy, `${to}#t`, { on: to, rows: 1 })).errors).toMatchObject([
        { check: "max", value: "2" },
      ]);
      expect((await load({ ...ids, name: "copy" }, `${to}#t`, { to })).tables.copy.published).toBe(2);
      expect((await check(ids, `${to}#copy`)).tables.t.published).toBe(2);
      await load({ ...ids, mode: "replace" }, file("a.csv", "id\n2\n1\n"), { to });
      expect((await load({ ...ids, name: "copy" }, `${to}#t`, { to })).status).toBe("unchanged");
      await expect(check(ids, `${to}#absent`)).rejects.toThrow("#absent: there is no such table");
    });
  });

  test("a file with # in its name is a file", async () => {
    const dir = folder({ "out/a.csv": "", "out#1.csv": CSV });
    expect((await check(ids, join(dir, "out#1.csv"))).tables.t.published).toBe(2);
  });
});
