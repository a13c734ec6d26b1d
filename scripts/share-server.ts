import { createHash } from "node:crypto";
import { createReadStream, readdirSync, statSync } from "node:fs";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";

/** What the stand-in is about to answer. */
export interface Exchange {
  request: IncomingMessage;
  response: ServerResponse;
  /** The last step of the path, such as "Empresas0.zip". */
  name: string;
  /** The file on disk, for a GET. */
  path?: string;
}

export interface ShareServer {
  /** The WebDAV root, which wants the token as the user of Basic authentication. */
  url: string;
  /** The folder of each month. It may be changed while the server runs. */
  months: Record<string, string>;
  /** Answers in the server's place when it returns true. */
  fault?: (exchange: Exchange) => boolean | undefined;
  log: { method: string; name: string; range?: string }[];
  stop(): Promise<void>;
}

const TOKEN = "YggdBLfdninEJX9";
const ROOT = "/public.php/webdav";

/** Starts a stand-in for Receita's Nextcloud share on loopback. */
export async function startShare(
  months: Record<string, string>,
  token: string = TOKEN,
): Promise<ShareServer> {
  const server = createServer((request, response) => {
    const [, root, month, file] =
      /^(\/public\.php\/(?:webdav|dav\/files\/\w+))\/([^/]*)\/?([^/]*)$/.exec(request.url ?? "") ?? [];
    const dir = month ? share.months[month] : undefined;
    const path = dir && file && readdirSync(dir).includes(file) ? join(dir, file) : undefined;
    const name = file || month || "";
    share.log.push({ method: request.method ?? "", name, range: request.headers.range });
    if (share.fault?.({ request, response, name, path })) return;
    const isLetIn =
      root === ROOT ? request.headers.authorization === `Basic ${btoa(`${token}:`)}` : root?.endsWith(token);
    if (root && !isLetIn) response.writeHead(401).end();
    else if (request.method === "GET" && path) sendFile(request, response, path);
    else if (request.method === "PROPFIND" && root && !month) {
      const folders = Object.keys(share.months).map((each) => entry(`${root}/${each}/`));
      sendListing(response, [
        entry(`${root}/`),
        ...folders,
        entry(`${root}/cnpj.tar.gz`, import.meta.filename),
      ]);
    } else if (request.method === "PROPFIND" && dir && !file) {
      const files = readdirSync(dir).map((each) => entry(`${root}/${month}/${each}`, join(dir, each)));
      sendListing(response, [entry(`${root}/${month}/`), ...files]);
    } else response.writeHead(404).end();
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  const share: ShareServer = {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}${ROOT}`,
    months,
    log: [],
    stop: () => new Promise((resolve) => server.close(() => resolve()).closeAllConnections()),
  };
  return share;
}

function etagOf(path: string): string {
  return createHash("md5")
    .update(`${path}${statSync(path).mtimeMs}`)
    .digest("hex");
}

function entry(href: string, path?: string): string {
  const properties = path
    ? `<d:getlastmodified>${statSync(path).mtime.toUTCString()}</d:getlastmodified><d:resourcetype/>` +
      `<d:getcontentlength>${statSync(path).size}</d:getcontentlength><d:getetag>&quot;${etagOf(path)}&quot;</d:getetag>`
    : "<d:resourcetype><d:collection/></d:resourcetype>";
  return `<d:response><d:href>${href}</d:href><d:propstat><d:prop>${properties}</d:prop><d:status>HTTP/1.1 200 OK</d:status></d:propstat></d:response>`;
}

function sendListing(response: ServerResponse, entries: string[]): void {
  response.writeHead(207, { "content-type": "application/xml; charset=utf-8" });
  response.end(`<?xml version="1.0"?>\n<d:multistatus xmlns:d="DAV:">${entries.join("")}</d:multistatus>`);
}

/** Writes the head of the right answer to a GET, and returns where in the file its body starts. */
export function sendHead(request: IncomingMessage, response: ServerResponse, path: string): number {
  const { size } = statSync(path);
  const from = /^bytes=(\d+)-$/.exec(request.headers.range ?? "")?.[1];
  const start = Math.min(size, Number(from ?? 0));
  const range = start === size ? "*" : `${start}-${size - 1}`;
  response.writeHead(from === undefined ? 200 : start === size ? 416 : 206, {
    ...{ "content-type": "application/zip", "content-length": size - start, etag: `"${etagOf(path)}"` },
    ...(from !== undefined && { "content-range": `bytes ${range}/${size}` }),
  });
  return start;
}

function sendFile(request: IncomingMessage, response: ServerResponse, path: string): void {
  const file = createReadStream(path, { start: sendHead(request, response, path), highWaterMark: 1 << 20 });
  file.pipe(response).on("close", () => file.destroy());
}
