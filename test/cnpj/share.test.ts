import {
  copyFileSync,
  readdirSync,
  readFileSync,
  rmSync,
  statfsSync,
  statSync,
  truncateSync,
  utimesSync,
} from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { afterAll, beforeEach, expect, test, vi } from "vitest";
import { sendHead, startShare } from "../../scripts/share-server.js";
import { FolderDatabase } from "../../src/backends/folder/database.js";
import { parseListing } from "../../src/cnpj/webdav.js";
import { writeMonth } from "../../src/demo/cnpj-month.js";
import { UsageError } from "../../src/errors.js";
import { cnpjLoad, cnpjMonths, sql } from "../../src/index.js";
import { crivo, start } from "../support/cli.js";
import { monthWith, record } from "../support/cnpj.js";
import { freshDestination, hasPostgres, onEachDestination } from "../support/destinations.js";
import { folder } from "../support/files.js";

const july = folder();
const august = folder();
await writeMonth(july, { month: "2026-07", companies: 300 });
await writeMonth(august, { month: "2026-08", companies: 400 });
const share = await startShare({});
afterAll(() => share.stop());

let tempDir: string;
let notices: string[];
beforeEach(() => {
  Object.assign(share, { months: { "2026-08": august, "2026-07": july }, fault: undefined, log: [] });
  tempDir = folder();
  notices = [];
});

const onProgress = (event) => event.kind === "notice" && notices.push(event.message);
const load = (to, options = {}) =>
  cnpjLoad({ to, baseUrl: share.url, tempDir, retryDelay: 0.001, onProgress, ...options });
const companies = (on) => sql("select * from empresas order by 1", { on });
const downloads = () =>
  share.log.filter(({ method, range }) => method === "GET" && !range).map(({ name }) => name);
const cached = () => readdirSync(tempDir, { recursive: true }).filter((name) => /\.zip/.test(name));
const isTail = ({ request, path }) =>
  request.headers.range === `bytes=${Math.max(0, statSync(path).size - 512)}-`;
const html = ({ response }) =>
  !!response.writeHead(200, { "content-type": "text/html" }).end("<html>Enable cookies</html>");

/** Spoils the downloads of Empresas0.zip, or only the first few. */
function spoil(answer, times = Number.POSITIVE_INFINITY) {
  let count = 0;
  share.fault = (exchange) =>
    exchange.name === "Empresas0.zip" && !isTail(exchange) && count++ < times && (answer(exchange) ?? true);
}

/** Sends the next bytes that are due, and then does as told. */
const partly =
  (bytes, then) =>
  ({ request, response, path }) => {
    const from = sendHead(request, response, path);
    response.write(readFileSync(path).subarray(from, from + bytes), () => setTimeout(then, 20, response));
  };
const cut = partly(700, (response) => response.destroy());
const stall = partly(700, () => {});
const flipped = ({ response, path }) => !!response.end(readFileSync(path).fill(1, 900, 910));

const reference = await freshDestination("folder");
await cnpjLoad({ from: august, to: reference });
const exact = await companies(reference);

onEachDestination((fresh) => {
  test("a failing download leaves last month, and a flaky one ends with exact data", async () => {
    const to = await fresh();
    await load(to, { month: "2026-07" });
    const before = await companies(to);
    const failures = [
      [html, "the server answered with an HTML page, after 2 attempts"],
      [({ response }) => !!response.destroy(), "the connection failed"],
      [() => {}, "the server was silent for 0.3 s"],
      [({ response }) => !!response.end(), /sent 0 bytes where [\d,]+ were due/],
      [
        ({ response, path }) => !!response.end(readFileSync(path).subarray(0, 1024)),
        /sent 1,024 bytes where [\d,]+ were due/,
      ],
      [({ response, path }) => !!response.end(Buffer.alloc(statSync(path).size)), "no whole zip"],
    ];
    for (const [answer, message] of failures) {
      spoil(answer);
      await expect(
        load(to, {
          attempts: 2,
          tables: ["empresas"],
          stallTimeout: String(message).includes("silent") ? 0.3 : 30,
        }),
      ).rejects.toThrow(message);
    }
    spoil(flipped);
    expect(await load(to)).toMatchObject({
      status: "refused",
      error: expect.stringMatching(/^Empresas0\.zip: .*damaged/),
    });
    expect(await companies(to)).toEqual(before);

    const answers = [html, cut, stall, cut, cut];
    spoil((exchange) => answers.shift()(exchange), answers.length);
    share.log = [];
    expect(await load(to, { attempts: 2, stallTimeout: 1 })).toMatchObject({
      status: "published",
      month: "2026-08",
    });
    expect(share.log.map(({ range }) => range)).toEqual(
      expect.arrayContaining(["bytes=700-", "bytes=2800-"]),
    );
    expect(await companies(to)).toEqual(exact);
    expect(cached()).toEqual([]);

    share.log = [];
    expect((await load(to)).status).toBe("unchanged");
    expect(share.log.map(({ method }) => method)).toEqual(["PROPFIND", "PROPFIND"]);
  });

  test("a killed load keeps its downloads, and the next resumes them", async () => {
    const to = await fresh();
    spoil(stall);
    const { child, done } = start([
      "cnpj",
      "load",
      "--to",
      to,
      "--base-url",
      share.url,
      "--temp-dir",
      tempDir,
    ]);
    await vi.waitUntil(() => cached().filter((name) => name.endsWith(".zip")).length === 36, {
      timeout: 30_000,
    });
    await vi.waitUntil(() =>
      cached().some((name) => name.endsWith(".part") && statSync(join(tempDir, name)).size === 700),
    );
    child.kill("SIGKILL");
    await done;
    Object.assign(share, { fault: undefined, log: [] });
    expect((await load(to)).status).toBe("published");
    expect(share.log.filter(({ method }) => method === "GET").map(({ name }) => name)).toEqual([
      "Empresas0.zip",
      "Empresas0.zip",
    ]);
    expect(share.log.at(-1)?.range).toBe("bytes=700-");
    expect(await companies(to)).toEqual(exact);
  });

  test("a kept zip serves only its own month and upload, and only changed tables are downloaded", async () => {
    const to = await fresh();
    const options = { tables: ["motivos", "paises"], keepDownloads: true };
    await load(to, { ...options, month: "2026-07" });
    const motivos = () => sql("select * from motivos order by 1", { on: to });
    const before = await motivos();
    await load(to, options);
    expect(await motivos()).toEqual(await sql("select * from motivos order by 1", { on: reference }));
    expect(await motivos()).not.toEqual(before);
    await load(to, { ...options, force: true });
    const uploaded = join(august, "Motivos.zip");
    utimesSync(uploaded, 0, statSync(uploaded).mtimeMs / 1000 + 60);
    expect((await load(to, { tables: options.tables })).tables).toMatchObject({
      motivos: { read: 63 },
      paises: { read: 0 },
    });
    expect(downloads().sort()).toEqual([...Array(3).fill("Motivos.zip"), ...Array(2).fill("Paises.zip")]);
  });

  test("the newest complete month is the default, but never in place of a newer one", async () => {
    const to = await fresh();
    const tables = ["motivos", "paises"];
    const partial = await monthWith({}, "2026-10");
    const mixed = await monthWith({}, "2026-09");
    rmSync(join(partial, "Simples.zip"));
    copyFileSync(join(july, "Paises.zip"), join(mixed, "Paises.zip"));
    Object.assign(share.months, { "2026-09": mixed, "2026-10": partial });
    expect(await load(to, { tables })).toMatchObject({ status: "published", month: "2026-08" });
    expect(notices).toEqual([
      expect.stringMatching(/2026-10.*Simples\.zip/),
      expect.stringMatching(/2026-09.*D60708/),
    ]);
    expect(downloads()).toHaveLength(2);
    expect(await load(to, { month: "2026-10" })).toMatchObject({
      status: "refused",
      error: expect.stringContaining("lacks 1 zip (Simples.zip)"),
    });
    await expect(load(to, { month: "2020-01" })).rejects.toThrow("its months run from 2026-07 to 2026-10");

    share.months = { "2026-07": july, "2026-08": partial };
    expect(await load(to, { tables })).toMatchObject({
      status: "refused",
      error: expect.stringContaining("2026-08 is not complete"),
    });

    share.months = { "2026-07": july };
    expect(await load(to, { tables })).toMatchObject({
      status: "refused",
      error: expect.stringContaining("holds 2026-08, which the share does not list"),
    });
    expect(await load(to, { tables, month: "2026-07" })).toMatchObject({ status: "published" });
  });

  test("a share that has moved or does not answer is named, and last month stays", async () => {
    const to = await fresh();
    await load(to, { month: "2026-07", tables: ["empresas"] });
    const before = await companies(to);
    await expect(load(to, { shareToken: "old" })).rejects.toThrow(
      /webdav\/: the server answered 401.*SHARE_TOKEN/,
    );
    await expect(load(to, { baseUrl: `${share.url}/dados` })).rejects.toThrow(
      /dados\/: the server answered 404.*BASE_URL/,
    );
    share.fault = html;
    await expect(load(to)).rejects.toThrow("an HTML page where a WebDAV listing was due");
    share.fault = ({ response }) => !!response.destroy();
    await expect(load(to)).rejects.toThrow(/the connection failed.*after 4 attempts/);
    expect(await companies(to)).toEqual(before);
  });
});

test("a zip that arrives damaged once is downloaded again", async () => {
  const to = await freshDestination("folder");
  spoil(flipped, 1);
  expect((await load(to, { tables: ["empresas"] })).status).toBe("published");
  expect(await companies(to)).toEqual(exact);
  expect(downloads()).toHaveLength(11);
});

test("a destination that cannot be read at first is not taken for one that holds no month", async () => {
  const [to, tables] = [await freshDestination("folder"), ["motivos"]];
  await load(to, { tables });
  share.months = { "2026-07": july };
  const busy = vi.spyOn(FolderDatabase, "open").mockRejectedValueOnce(new UsageError("The folder is busy."));
  await expect(load(to, { tables }).finally(() => busy.mockRestore())).rejects.toThrow("The folder is busy.");
});

test("a zip that is refused is not kept for the next run", async () => {
  share.months = { "2026-08": await monthWith({ Paises: record("1", "2", "3") }) };
  const result = await load(await freshDestination("folder"), { tables: ["motivos", "paises"] });
  expect(result).toMatchObject({ status: "refused", error: expect.stringMatching(/^Paises\.zip/) });
  expect(cached()).toEqual([expect.stringMatching(/Motivos\.zip$/)]);
});

test("too little space is reported before any download", async () => {
  const huge = await monthWith();
  const { bavail, bsize } = statfsSync(tempDir);
  truncateSync(join(huge, "Simples.zip"), bavail * bsize);
  share.months = { "2026-08": huge };
  await expect(load(await freshDestination("folder"))).rejects.toThrow(
    /needs about [\d.]+ GB of free space.*--temp-dir/,
  );
  expect(share.log.map(({ method }) => method)).not.toContain("GET");
  rmSync(huge, { recursive: true });
});

test("a listing is retried, and its failure names the address and the settings", async () => {
  const months = (options = {}) => cnpjMonths({ baseUrl: share.url, retryDelay: 0.001, ...options });
  let count = 0;
  share.fault = ({ response }) => count++ < 2 && !!response.destroy();
  expect(await months()).toMatchObject([
    { month: "2026-07", complete: true },
    { month: "2026-08", complete: true },
  ]);
  share.fault = ({ response }) => !!response.destroy();
  await expect(months()).rejects.toThrow(/the connection failed.*after 4 attempts/);
  share.fault = html;
  await expect(months()).rejects.toThrow(/200 with an HTML page where a WebDAV listing was due.*BASE_URL/);
  share.fault = undefined;
  await expect(months({ shareToken: "old" })).rejects.toThrow(
    /webdav\/: the server answered 401.*SHARE_TOKEN/,
  );
  await expect(months({ baseUrl: `${share.url}/dados/cnpj` })).rejects.toThrow(
    /dados\/cnpj\/: the server answered 404.*BASE_URL/,
  );
  expect(await months({ baseUrl: share.url.replace("webdav", "dav/files/YggdBLfdninEJX9") })).toHaveLength(2);
});

test("a listing is read by namespace, whole or not at all", () => {
  const property = fc.property(
    fc.constantFrom("d", "D", "lp1"),
    fc.string({ unit: "grapheme", minLength: 1 }),
    fc.nat(),
    fc.nat(),
    (d, name, size, end) => {
      const xml = `<${d}:multistatus xmlns:${d}="DAV:" xmlns:o="other"><${d}:response><${d}:href>/a/${encodeURIComponent(name)}</${d}:href>
      <${d}:getcontentlength>${size}</${d}:getcontentlength><o:href>/b</o:href><${d}:getetag>&quot;e&quot;</${d}:getetag></${d}:response></${d}:multistatus>`;
      expect(parseListing(xml)).toEqual([{ name, size, version: "e" }]);
      expect(parseListing(xml.slice(0, end % xml.length))).toBeUndefined();
    },
  );
  fc.assert(property, { seed: 1 });
});

test("the command takes the reference loader's flags and variables", async () => {
  const cwd = folder();
  const run = (args, env = {}) =>
    crivo(["cnpj", ...args], { cwd, env: { BASE_URL: share.url, SHARE_TOKEN: "", TMPDIR: tempDir, ...env } });
  expect((await run(["months"])).stdout).toBe("2026-07  0.00 GB\n2026-08  0.00 GB\n");

  const tables = ["--tables", "empresas,dados_simples"];
  const first = await run(["load", "--month", "2026-07", ...tables], {
    DATABASE_URL: "postgres://127.0.0.1:1/none",
  });
  expect(first).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^CNPJ 2026-07\n.*\nempresas: 301 read, 300 published, 1 quarantined/s),
  });
  expect(first.stderr).toContain("DATABASE_URL is used only with OUTPUT_FORMAT=postgres");

  const env = { OUTPUT_FORMAT: "parquet", PARQUET_OUTPUT_DIR: "parquet", PARQUET_TYPED_OUTPUT: "false" };
  const untyped = await run(["load", "-m", "2026-07", "--json", ...tables], env);
  expect(JSON.parse(untyped.stdout)).toMatchObject({ status: "published", month: "2026-07" });
  const query =
    "select capital_social, data_opcao_pelo_simples as day from empresas join dados_simples using (cnpj_basico) limit 1";
  expect(await sql(query, { on: join(cwd, "parquet") })).toEqual([
    { capital_social: expect.stringMatching(/^\d+\.\d\d$/), day: expect.stringMatching(/^\d{8}$/) },
  ]);
  expect(await run(["load"], { OUTPUT_FORMAT: "postgres", DATABASE_URL: "" })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("DATABASE_URL"),
  });
  if (!hasPostgres) return;
  const DATABASE_URL = await freshDestination("postgres");
  expect((await run(["load", "--force", ...tables], { OUTPUT_FORMAT: "postgres", DATABASE_URL })).code).toBe(
    0,
  );
  expect(await companies(DATABASE_URL)).toEqual(exact);
});

test("the commands of docs/cnpj.md run", async () => {
  const options = { cwd: folder(), env: { BASE_URL: share.url, TMPDIR: tempDir } };
  const commands = readFileSync("docs/cnpj.md", "utf8")
    .split("```")[1]
    .match(/^crivo .*/gm);
  let printed = "";
  for (const command of commands) {
    const args = command.match(/"[^"]*"|\S+/g).map((word) => word.replaceAll('"', ""));
    const { code, stdout, stderr } = await crivo(args.slice(1), options);
    expect(code, stderr).toBe(0);
    printed = stdout;
  }
  expect(printed).toMatch(/SP\s+\d+/);
});
