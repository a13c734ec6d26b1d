import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, test, vi } from "vitest";
import { hasS3Server, type S3Server, startS3 } from "../../scripts/s3-server.js";
import { check, load, sql } from "../../src/index.js";
import { Bucket } from "../../src/read/inputs/s3/bucket.js";
import { blocks, shell } from "../support/docs.js";
import { file, folder } from "../support/files.js";
import { serve } from "../support/loopback.js";

const contract = { name: "t", mode: "append", columns: { id: { type: "integer" } } };
const inputsOf = async (address: string) => (await check(contract, address)).tables.t.inputs;
const setEnv = (env) => {
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
};

afterEach(() => vi.unstubAllEnvs());

describe.skipIf(!hasS3Server)("SeaweedFS", () => {
  const ODD = "odd (1)/ação & c+d [1] 100%.csv";
  let server: S3Server;
  beforeAll(async () => {
    server = await startS3();
    await server.put("lake");
    const objects = {
      "sales/january.csv": "id\n1\n",
      "sales/february.csv.gz": gzipSync("id\n2\n"),
      "sales/_SUCCESS": "",
      "sales/old/2025.csv": "id\n3\n",
      "sales-other.csv": "id\n4\n",
      [ODD]: "id\n5\n",
    };
    for (const [key, body] of Object.entries(objects)) await server.put(`lake/${key}`, body);
  }, 90_000);
  afterAll(() => server?.stop());
  beforeEach(() => setEnv(server.env));

  test("a prefix is an inbox, and may be empty", async () => {
    const options = { to: join(folder(), "out"), each: true, allowEmpty: true };
    expect((await load(contract, "s3://lake/none/", options)).status).toBe("unchanged");
    expect((await load(contract, "s3://lake/sales", options)).files).toHaveLength(2);
    expect((await load(contract, "s3://lake/sales", options)).status).toBe("unchanged");
  });

  test("a prefix is a folder, and its content is known wherever it comes from", async () => {
    const to = join(folder(), "out");
    const { tables } = await load(contract, "s3://lake/sales", { to });
    expect(tables.t.inputs).toEqual(["s3://lake/sales/february.csv.gz", "s3://lake/sales/january.csv"]);
    expect(tables.t.notices.join()).toMatch(
      /s3:\/\/lake\/sales\/_SUCCESS.*subfolders: s3:\/\/lake\/sales\/old\//,
    );
    expect(await sql("select id from t", { on: to })).toEqual([{ id: 2 }, { id: 1 }]);
    expect((await load(contract, file("copy.csv", "id\n1\n"), { to })).status).toBe("unchanged");
  });

  test.each([
    [ODD, [ODD]],
    ["odd (1)/*.csv", [ODD]],
    ["sales/**/*.csv", ["sales/january.csv", "sales/old/2025.csv"]],
    ["sales/?anuary.{csv,json}", ["sales/january.csv"]],
    ["", ["sales-other.csv"]],
  ])("s3://lake/%s", async (pattern, keys) => {
    expect(await inputsOf(`s3://lake/${pattern}`)).toEqual(keys.map((key) => `s3://lake/${key}`));
  });

  test("a listing goes on past its first thousand keys", async () => {
    const numbers = Array.from({ length: 1005 }, (_, n) => 1000 + n);
    for (let at = 0; at < numbers.length; at += 15)
      await Promise.all(
        numbers.slice(at, at + 15).map((n) => server.put(`lake/many/${n}.csv`, n % 25 ? "" : `id\n${n}\n`)),
      );
    const { tables } = await check(contract, "s3://lake/many/*{00,25,50,75}.csv");
    expect(tables.t.published).toBe(41);
    expect(tables.t.inputs.at(-1)).toBe("s3://lake/many/2000.csv");
  });

  test("a wrong address or key says what to check, and shows no key", async () => {
    await expect(inputsOf("s3://lake/sales/march.csv")).rejects.toThrow(
      "No file matches s3://lake/sales/march.csv.",
    );
    await expect(inputsOf("s3://pond/a.csv")).rejects.toThrow("404 (NoSuchBucket). Check the address");
    await expect(inputsOf("s3://lake/sales/../x.csv")).rejects.toThrow('has "." or ".."');
    await expect(inputsOf("s3://key:hush@lake/a.csv")).rejects.toThrow(
      /^Write an S3 input as s3:\/\/bucket\/key, [^:]*$/,
    );
    setEnv({ AWS_SECRET_ACCESS_KEY: "wrong" });
    await expect(inputsOf("s3://lake/sales/")).rejects.toThrow(
      "403 (SignatureDoesNotMatch). Check AWS_ACCESS_KEY_ID",
    );
    setEnv({ AWS_SECRET_ACCESS_KEY: "" });
    await expect(inputsOf("s3://lake/sales/")).rejects.toThrow("Set both");
    setEnv({ AWS_ACCESS_KEY_ID: "" });
    await expect(inputsOf("s3://lake/sales/january.csv")).rejects.toThrow(
      "403 (AccessDenied). Set AWS_ACCESS_KEY_ID",
    );
  });

  test("the examples in the docs run", async () => {
    const cwd = folder({ "sales.yml": JSON.stringify({ ...contract, name: "sales" }) });
    const [s3, , tables] = blocks("docs/inputs.md", "sh");
    expect(shell(`${s3}${tables}`, cwd)).toMatch(/3 good, 0 bad.*3 published/s);
    expect(readFileSync(join(cwd, "out/manifest.json"), "utf8")).not.toContain(
      server.env.AWS_SECRET_ACCESS_KEY,
    );
  });
});

test("a bucket's own region is followed, a busy server asked again, and a cut download resumed", async () => {
  const seen = [];
  const origin = await serve((request, response) => {
    const { authorization, range, "x-amz-security-token": token } = request.headers;
    seen.push([request.method, authorization.split("/")[2], token, range].join());
    if (seen.length === 1) response.writeHead(301, { "x-amz-bucket-region": "sa-east-1" }).end();
    else if (seen.length === 2) response.end();
    else if (seen.length === 3) response.writeHead(503).end("<Error><Code>SlowDown</Code></Error>");
    else if (range) response.writeHead(206, { etag: "a", "content-range": "bytes 5-6/7" }).end("2\n");
    else
      response.writeHead(200, { etag: "a", "content-length": 7 }).write("id\n1\n", () => response.destroy());
  });
  setEnv({ AWS_ENDPOINT_URL_S3: origin, AWS_REGION: "eu-west-1" });
  setEnv({ AWS_ACCESS_KEY_ID: "id", AWS_SECRET_ACCESS_KEY: "secret", AWS_SESSION_TOKEN: "token" });
  expect((await check(contract, "s3://lake/a.csv")).tables.t.published).toBe(2);
  expect(seen).toEqual([
    "HEAD,eu-west-1,token,",
    "HEAD,sa-east-1,token,",
    "GET,sa-east-1,token,",
    "GET,sa-east-1,token,",
    "GET,sa-east-1,token,bytes=5-",
  ]);
});

test("without an endpoint, the address is Amazon's for the region", () => {
  const env = { AWS_DEFAULT_REGION: "sa-east-1" };
  expect(new Bucket("lake", env).urlOf("a b/c.csv")).toBe(
    "https://lake.s3.sa-east-1.amazonaws.com/a%20b/c.csv",
  );
  expect(new Bucket("my.lake", env).urlOf("c.csv")).toBe("https://s3.sa-east-1.amazonaws.com/my.lake/c.csv");
});
