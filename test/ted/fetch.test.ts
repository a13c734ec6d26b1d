import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { parsePage } from "../../src/ted/api.js";
import { tedFetch } from "../../src/ted/fetch.js";
import { crivo } from "../support/cli.js";
import { folder } from "../support/files.js";

const SIZES = { programas: 3, "planos-acao": 2345, "notas-credito": 1000, "programacoes-financeiras": 0 };
const retryPolicy = { delayMs: 1 };

/** A stand-in for the API. `meddle` may change a page of plans, or answer with a status or text instead. */
async function serve(meddle = (page, _attempt) => page, cap = 1000) {
  const asked: string[] = [];
  const server = createServer((request, response) => {
    const { pathname, searchParams } = new URL(request.url as string, "http://127.0.0.1");
    const total = SIZES[pathname.replace("/ted/", "")];
    if (total === undefined) return response.writeHead(404).end();
    const [number, size] = [
      Number(searchParams.get("pagina")),
      Math.min(cap, Number(searchParams.get("tamanho_da_pagina"))),
    ];
    const data = Array.from({ length: total }, (_, id) => ({ id, texto: "duas\nlinhas" })).slice(
      (number - 1) * size,
      number * size,
    );
    const page = {
      data,
      total_items: total,
      total_pages: Math.ceil(total / size),
      page_number: number,
      page_size: size,
    };
    asked.push(request.url as string);
    const answer = pathname.endsWith("planos-acao")
      ? meddle(page, asked.filter((url) => url === request.url).length)
      : page;
    if (typeof answer === "number") response.writeHead(answer).end();
    else response.end(typeof answer === "string" ? answer : JSON.stringify(answer, null, 1));
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => void server.close());
  return { baseUrl: `http://127.0.0.1:${server.address().port}/ted`, asked };
}

test("the command saves every page of every table", async () => {
  const { baseUrl, asked } = await serve();
  const cwd = folder();
  const { code, stdout } = await crivo(["ted", "fetch", "--out", "api", "--base-url", baseUrl], { cwd });
  expect([code, stdout]).toEqual([
    0,
    "api/programas.jsonl: 3 records\napi/planos_acao.jsonl: 2,345 records\napi/notas_de_credito.jsonl: 1,000 records\napi/programacao_financeira.jsonl: 0 records\n",
  ]);
  const lines = readFileSync(join(cwd, "api/planos_acao.jsonl"), "utf8").trimEnd().split("\n");
  expect(lines.map((line) => JSON.parse(line))).toEqual(
    Array.from({ length: 2345 }, (_, id) => ({ id, texto: "duas\nlinhas" })),
  );
  expect(asked).toHaveLength(6);
  expect(readdirSync(join(cwd, "api"))).toHaveLength(4);
});

test("a failed page is asked for again, and a smaller page size is followed", async () => {
  const { baseUrl } = await serve((page, attempt) => [503, "<html>wait</html>", page][attempt - 1], 700);
  const { tables } = await tedFetch({ out: folder(), baseUrl, retryPolicy });
  expect([tables.planos_acao.rows, tables.notas_de_credito.rows]).toEqual([2345, 1000]);
});

test.each([
  [
    "a short page",
    (page) => ({ ...page, data: page.data.slice(1) }),
    "announced 2,345 records and gave 2,342",
  ],
  [
    "the same page again",
    (page) => ({ ...page, data: [{ id: 1 }, { id: 2 }] }),
    "announced 2,345 records and gave 2.",
  ],
  [
    "a total that moves",
    (page) => ({ ...page, total_items: 2344 + page.page_number }),
    "changed from 2,345 to 2,346",
  ],
  ["the legacy API", (page) => page.data, 'lacks "data" or "total_items"'],
  ["a lasting fault", () => 500, "the server answered 500, after 4 attempts"],
])("%s is refused, and the files stay as they were", async (_, meddle, message) => {
  const { baseUrl } = await serve(meddle);
  const out = folder({ "programas.jsonl": "old" });
  await expect(tedFetch({ out, baseUrl, retryPolicy })).rejects.toThrow(message);
  expect(readdirSync(out)).toEqual(["programas.jsonl"]);
  expect(readFileSync(join(out, "programas.jsonl"), "utf8")).toBe("old");
});

test("a short result ends the command with 1", async () => {
  const { baseUrl } = await serve((page) => ({ ...page, data: [] }));
  const { code, stderr } = await crivo(["ted", "fetch", "--out", folder(), "--base-url", baseUrl]);
  expect(code).toBe(1);
  expect(stderr).toContain("planos-acao: the service announced 2,345 records and gave 0. Nothing was saved.");
});

test("a page's records come out whole, on one line each, with their digits", () => {
  expect(parsePage('{"total_items":1,"data":[{"v":12345678901234567.80}]}').records).toEqual([
    '{"v":12345678901234567.80}',
  ]);
  fc.assert(
    fc.property(fc.array(fc.jsonValue()), fc.nat(2), (data, indent) => {
      const { records } = parsePage(
        JSON.stringify({ links: { data: [] }, data, total_items: 0 }, null, indent),
      );
      expect(records.join()).not.toContain("\n");
      expect(JSON.stringify(records.map((record) => JSON.parse(record)))).toBe(JSON.stringify(data));
    }),
    { seed: 1 },
  );
});
