import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { createServer, type RequestListener, type Server } from "node:http";
import { createServer as createTlsServer } from "node:https";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { parseTrinoAddress } from "../../../src/backends/trino/address.js";
import { TrinoEngine } from "../../../src/backends/trino/engine.js";
import { readOnly, statementsOf } from "../../../src/backends/trino/statements.js";
import { parseExactly, toValue } from "../../../src/backends/trino/values.js";
import { raw, sql } from "../../../src/sql/sql.js";
import { crivo } from "../../support/cli.js";
import { folder } from "../../support/files.js";

async function listen(server: Server) {
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => void server.close().closeAllConnections());
  return `127.0.0.1:${(server.address() as AddressInfo).port}`;
}

/** A coordinator that gives these replies in turn: a status, or a page's JSON. */
async function scripted(...replies: (number | string)[]) {
  const methods: unknown[] = [];
  const host = await listen(
    createServer((request, response) => {
      const reply = replies[methods.push(request.method) - 1];
      if (typeof reply === "number") response.writeHead(reply).end();
      else response.end(reply.replace("NEXT", `http://${host}/next`));
    }),
  );
  return { methods, engine: new TrinoEngine(parseTrinoAddress(`trino://ana@${host}/c/s`, "schema", {})) };
}

test("a busy coordinator is asked again, and integers keep their digits", async () => {
  const page = '{"columns":[{"name":"n","type":"bigint"}],"data":[[9007199254740993],[7]]}';
  const { engine, methods } = await scripted(503, '{"id":"q","nextUri":"NEXT"}', 503, 502, page);
  expect((await engine.query(sql`select n`)).rows).toEqual([["9007199254740993"], [7]]);
  expect(methods).toEqual(["POST", "POST", "GET", "GET", "GET"]);
});

test("each catalog keeps the role that was last set for it", async () => {
  const sent: unknown[] = [];
  const roles = ["hive=ROLE%7Ba%7D", "system=ALL, lake=NONE", "hive=ROLE%7Bb%7D", []];
  const host = await listen(
    createServer(({ headers }, response) => {
      response.setHeader("X-Trino-Set-Role", roles[sent.push(headers["x-trino-role"]) - 1]).end("{}");
    }),
  );
  await new TrinoEngine(parseTrinoAddress(`trino://ana@${host}/c/s`, "schema", {})).query(sql`a; b; c; d`);
  expect(sent.at(-1)).toBe("system=ALL, lake=NONE, hive=ROLE%7Bb%7D");
});

test("a statement that may have arrived is not sent twice", async () => {
  const { engine, methods } = await scripted(504);
  await expect(engine.query(sql`insert into t values (1)`)).rejects.toThrow(/Cannot reach Trino .* 504/);
  expect(methods).toEqual(["POST"]);
});

test("a read-only connection sends no statement that writes", async () => {
  const { engine, methods } = await scripted("{}", "{}");
  for (const text of [
    "select 1; drop table t",
    "/* /* */ drop table t -- */ select 1",
    "-- \u2028 select\n drop table t",
    "EXPLAIN /* all */ Analyze delete from t",
  ])
    await expect(readOnly(engine).query(raw(text))).rejects.toThrow(/read-only/);
  await readOnly(engine).query(sql`(select 'a; drop'); explain select * from analyze`);
  expect(methods).toEqual(["POST", "POST"]);
});

test("an error on any page throws", async () => {
  const { engine } = await scripted(
    '{"id":"q","nextUri":"NEXT"}',
    '{"error":{"errorName":"DIVISION_BY_ZERO","message":"Division by zero"}}',
  );
  await expect(engine.query(sql`select 1 / 0`)).rejects.toMatchObject({
    message: "Division by zero",
    kind: "data",
  });
});

test("a password or token goes over TLS to a trusted server, and nowhere else", async () => {
  const dir = folder();
  const [key, cert] = [join(dir, "key.pem"), join(dir, "cert.pem")];
  const request =
    "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1";
  execFileSync("openssl", [...request.split(" "), "-keyout", key, "-out", cert], { stdio: "ignore" });
  const seen: unknown[] = [];
  const refuse: RequestListener = ({ headers }, response) => {
    seen.push(headers.authorization);
    response.writeHead(401).end();
  };
  const host = await listen(createTlsServer({ key: readFileSync(key), cert: readFileSync(cert) }, refuse));
  const errorOf = async (address: string, env = {}) =>
    (await crivo(["sql", "select 1", "--on", address], { env: { ...env, CRIVO_DEBUG: "1" } })).stderr;

  const [trusting, address] = [{ NODE_EXTRA_CA_CERTS: cert }, `trino://ana:s3cret@${host}/c/s`];
  const errors = [
    await errorOf(address, trusting),
    await errorOf(`trino://ana@${host}/c/s`, { ...trusting, TRINO_TOKEN: "t0ken" }),
    await errorOf(address),
    await errorOf(`${address}?ssl=false`),
  ];
  expect(errors).toEqual(
    [/did not let ana in/, /did not let ana in/, /self-signed/, /only over TLS/].map((message) =>
      expect.stringMatching(message),
    ),
  );
  expect(seen).toEqual([`Basic ${btoa("ana:s3cret")}`, "Bearer t0ken"]);
  expect(errors.join()).not.toMatch(/s3cret|t0ken/);
});

test("any page parses as JSON does, but for long integers", () => {
  const cell = fc.oneof(
    fc.string({ unit: fc.constantFrom('"', "\\", "9007199254740993", "é") }),
    fc.integer(),
    fc.bigInt({ min: 2n ** 53n }),
  );
  const property = fc.property(fc.array(cell), (cells) => {
    const json = `[${cells.map((each) => (typeof each === "bigint" ? each : JSON.stringify(each)))}]`;
    expect(parseExactly(json)).toEqual(cells.map((each) => (typeof each === "bigint" ? String(each) : each)));
  });
  fc.assert(property, { seed: 1 });
});

test("statements split only at semicolons outside quotes and comments", () => {
  const text = fc.string({ unit: fc.constantFrom(";", "'", '"', "--", "/*", "\n", "a") });
  const property = fc.property(fc.array(text), (texts) => {
    const statements = texts.map((each) => sql`select ${each} /* ; /* */ -- ;'\n`.text);
    expect(statementsOf(`${statements.join(";")}; -- the end`)).toEqual(statements);
  });
  fc.assert(property, { seed: 1 });
});

test("instants come in UTC, whatever their zone", () => {
  const instants = [
    "2026-01-02 03:04:05.120000 UTC",
    "2026-01-02 03:04:05.000 +05:30",
    "2026-01-02 23:04:05 America/Sao_Paulo",
  ];
  expect(instants.map((text) => toValue(text, "timestamptz"))).toEqual([
    "2026-01-02 03:04:05.12+00",
    "2026-01-01 21:34:05+00",
    "2026-01-03 02:04:05+00",
  ]);
});
