import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { connect } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { textOf, withHttp } from "../../src/http/client.js";
import { saveFile } from "../../src/http/download.js";
import { DEFAULT_RETRY_POLICY, pauseMs } from "../../src/http/retry.js";
import { folder } from "../support/files.js";

const retryPolicy = { delayMs: 1 };

/** A server that gives each answer in turn, and then the last one again. */
async function serve(...answers) {
  const seen = [];
  const server = createServer((request, response) => {
    answers[Math.min(seen.length, answers.length - 1)](response, request);
    seen.push(request.headers);
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}/file`, seen, server };
}

const reply =
  (status, body = "", headers = {}) =>
  (response) =>
    response.writeHead(status, headers).end(body);
const whole = reply(200, "0123456789");
const half = (headers) => (response) =>
  response
    .writeHead(200, { "content-length": 10, ...headers })
    .write("01234", () => setTimeout(() => response.destroy(), 20));
const rest = (headers = {}) => reply(206, "56789", { "content-range": "bytes 5-9/10", ...headers });
const get = (url, options = {}) =>
  withHttp({ retryPolicy, ...options }, (http) => http.request({ url }, textOf));

async function save(url, { size, left } = {}) {
  const path = join(folder(), "file");
  if (left) writeFileSync(`${path}.part`, left);
  await withHttp({ retryPolicy }, (http) => saveFile(http, { url, path, size }));
  return readFileSync(path, "utf8");
}

test.for([
  ["resumes by Range", [half({ etag: "a" }), rest({ etag: "a" })], [undefined, "bytes=5-"]],
  ["starts again when the range is ignored", [half({ etag: "a" }), whole], [undefined, "bytes=5-"]],
  ["starts again when nothing tells versions apart", [half({}), whole], [undefined, undefined]],
  [
    "starts again when the file changed",
    [half({ etag: "a" }), rest({ etag: "b" }), whole],
    [undefined, "bytes=5-", undefined],
  ],
  [
    "discards a range that starts elsewhere",
    [half({ etag: "a" }), reply(206, "3456789", { "content-range": "bytes 3-9/10" }), whole],
    [undefined, "bytes=5-", undefined],
  ],
  [
    "discards what a 416 does not confirm",
    [half({ etag: "a" }), reply(416, "", { "content-range": "bytes */3" }), whole],
    [undefined, "bytes=5-", undefined],
  ],
])("a download %s", async ([, answers, ranges]) => {
  const { url, seen } = await serve(...answers);
  expect(await save(url)).toBe("0123456789");
  expect(seen.map(({ range }) => range)).toEqual(ranges);
});

test("a 416 completes a file that has all its bytes", async () => {
  const { url } = await serve(reply(416, "", { "content-range": "bytes */10" }));
  expect(await save(url, { size: 10, left: "0123456789" })).toBe("0123456789");
});

test("a server that always cuts at the same place is given up", async () => {
  const { url } = await serve(half({ etag: "a" }));
  await expect(save(url)).rejects.toThrow("after 4 attempts");
});

test("passing statuses are retried, others are not, and no password is shown", async () => {
  const { url, seen } = await serve(reply(408), reply(429), reply(503), whole, reply(403, "no"));
  expect(await get(url)).toBe("0123456789");
  await expect(get(url.replace("//", "//ana:secret@"))).rejects.toMatchObject({
    ...{ status: 403, body: "no" },
    message: `${url.replace("//", "//ana@")}: the server answered 403. Check the address and try again.`,
  });
  expect(seen).toHaveLength(5);
  expect(seen[4]).toMatchObject({
    authorization: `Basic ${btoa("ana:secret")}`,
    "accept-encoding": "identity",
  });
});

test("pauses double up to a limit, and obey Retry-After", () => {
  const slow = { ...DEFAULT_RETRY_POLICY, delayMs: 5000 };
  expect([0, 1, 2, 3, 9].map((failures) => pauseMs(slow, failures))).toEqual([
    5000, 5000, 10_000, 20_000, 120_000,
  ]);
  expect(pauseMs(slow, 1, "7")).toBe(7000);
});

test("stalls step the streams down, and retries obey the limit", async () => {
  let [open, most] = [0, 0];
  const slowly = (response) => {
    most = Math.max(most, ++open);
    setTimeout(() => response.end(String(open--)), 10);
  };
  const { url } = await serve(...Array(8).fill(() => {}), slowly);
  const notices = [];
  await withHttp(
    {
      retryPolicy: { delayMs: 20, silenceMs: 200, attempts: 9 },
      onProgress: ({ message }) => notices.push(message),
    },
    (http) => Promise.all(Array.from({ length: 8 }, () => http.request({ url }, textOf))),
  );
  expect(notices.flatMap((notice) => /with (\d) stream/.exec(notice)?.[1] ?? [])).toEqual(["2", "1"]);
  expect(most).toBe(1);
});

test("an abort ends a pause at once", async () => {
  const { url } = await serve(reply(503));
  const controller = new AbortController();
  const options = {
    retryPolicy: { delayMs: 60_000 },
    signal: controller.signal,
    onProgress: () => controller.abort(new Error("stop")),
  };
  await expect(get(url, options)).rejects.toThrow("stop");
});

test("requests go through HTTP_PROXY", async () => {
  const [{ url }, proxy] = [await serve(whole), await serve(reply(502))];
  const tunnels = [];
  proxy.server.on("connect", (request, socket) => {
    tunnels.push(request.url);
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    const target = connect(Number(new URL(url).port), "127.0.0.1").on("error", () => {});
    socket
      .on("error", () => {})
      .pipe(target)
      .pipe(socket);
  });
  for (const name of ["no_proxy", "NO_PROXY"]) vi.stubEnv(name, "");
  vi.stubEnv("http_proxy", new URL(proxy.url).origin);
  onTestFinished(() => vi.unstubAllEnvs());
  expect(await get(url)).toBe("0123456789");
  expect(tunnels).toEqual([new URL(url).host]);
});

test.each(["ana:100%", ":token"])("the credentials %s are sent as written", async (credentials) => {
  const { url, seen } = await serve(whole);
  await get(url.replace("//", `//${credentials}@`));
  expect(seen[0].authorization).toBe(`Basic ${btoa(credentials)}`);
});
