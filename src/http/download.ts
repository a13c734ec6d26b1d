import { createWriteStream } from "node:fs";
import { rename, rm, stat } from "node:fs/promises";
import { finished, pipeline } from "node:stream/promises";
import { ifMissing, RefusedError, UsageError } from "../errors.js";
import type { InputOptions, RunOptions } from "../options.js";
import { grouped, withoutSecrets } from "../text.js";
import { type HttpClient, headerOf, type Reply, type Request, withHttp } from "./client.js";
import { BadReply, HttpError } from "./retry.js";

export interface Download extends Pick<Request, "secretHeaders" | "label"> {
  url: string;
  path: string;
  /** Names the file in the progress display. Default: its address. */
  name?: string;
  /** The size that a listing gave. With it, what an earlier run left is resumed, so `path` must name one version. */
  size?: number;
  /** Looks at the whole file before it gets its name. After a `BadReply` it is fetched afresh. */
  verify?(path: string): Promise<unknown>;
}

/** Saves an input that was given as an address. */
export function download(
  url: string,
  path: string,
  { signal, onProgress, headers }: RunOptions & InputOptions,
): Promise<void> {
  const given = checkedHeaders(headers ?? {});
  const wanted = { url, path, secretHeaders: () => given };
  return withHttp({ signal, onProgress }, (http) => saveFile(http, wanted)).catch((error) => {
    if (!(error instanceof HttpError && error.status)) throw error;
    const isDenied = error.status === 401 || error.status === 403;
    const message = isDenied
      ? `${error.problem}. Check the address, and any token that it needs in --header.`
      : error.message;
    throw new RefusedError(message, { code: "unavailable" });
  });
}

/** The headers with their names in lower case. */
function checkedHeaders(headers: Record<string, string>): Record<string, string> {
  try {
    return Object.fromEntries(new Headers(headers));
  } catch {
    // That error quotes the value, which may be a token.
    throw new UsageError(
      "A header is not valid. Its name is one word, and its value one line of plain text.",
    );
  }
}

/** Saves a body to a file, resuming by `Range` where the server allows. The file gets its name only when whole. */
export async function saveFile(http: HttpClient, wanted: Download): Promise<void> {
  const part = new PartialFile(wanted, http.options.onProgress);
  // Queued before anything is awaited, so that files arrive in the order in which they were asked for.
  await http.request(part.request, (reply) => part.take(reply));
  await rename(part.path, wanted.path);
}

/** A file as far as it has arrived. */
class PartialFile {
  readonly path: string;
  readonly request: Request;
  private length = 0;
  /** Tells this version of the file from the next. */
  private version: string | undefined;

  constructor(
    private readonly wanted: Download,
    private readonly onProgress: RunOptions["onProgress"],
  ) {
    this.path = `${wanted.path}.part`;
    const headers = async (): Promise<Record<string, string>> => {
      const canResume = wanted.size !== undefined || this.version !== undefined;
      this.length = canResume ? await this.sizeOnDisk() : 0;
      return this.length > 0 ? { range: `bytes=${this.length}-` } : {};
    };
    const { url, label, secretHeaders } = wanted;
    this.request = { url, label, secretHeaders, headers, accept: [416], progress: () => this.length };
  }

  async take(reply: Reply): Promise<void> {
    const { size, verify } = this.wanted;
    const [, first, total] =
      /^bytes (?:(\d+)-\d+|\*)\/(\d+)$/.exec(headerOf(reply, "content-range") ?? "") ?? [];
    const isWhole = reply.statusCode !== 206 && reply.statusCode !== 416;
    const declared = isWhole ? headerOf(reply, "content-length") : total;
    const version = headerOf(reply, "etag") ?? headerOf(reply, "last-modified");
    if (size !== undefined && isWhole && headerOf(reply, "content-type")?.includes("html"))
      throw new BadReply("the server answered with an HTML page");
    if (size !== undefined && declared !== undefined && Number(declared) !== size)
      throw wrongSize(Number(declared), size);
    const expected = declared === undefined ? size : Number(declared);

    if (isWhole) this.length = 0;
    else if (Number(first ?? total) !== this.length)
      throw await this.discard(new BadReply("the server resumed at another place than it was asked to"));
    else if (version && version !== (this.version ?? version))
      throw await this.discard(new BadReply("the file changed on the server"));
    if (reply.statusCode !== 416) {
      this.version = version;
      await this.append(reply, expected ?? Number.POSITIVE_INFINITY);
    }
    if (expected !== undefined && this.length !== expected) {
      // A server may send a range in pieces, but a whole body of another size is another file.
      const error = wrongSize(this.length, expected);
      throw isWhole || this.length > expected ? await this.discard(error) : error;
    }
    await verify?.(this.path).catch(async (error) => {
      throw await this.discard(error);
    });
  }

  private async append({ body }: Reply, total: number): Promise<void> {
    const task = `downloading ${this.wanted.name ?? withoutSecrets(this.wanted.url)}`;
    const report = (done: number): void =>
      this.onProgress?.({ kind: "progress", task, done, total, unit: "bytes" });
    const file = createWriteStream(this.path, { flags: this.length > 0 ? "a" : "w", highWaterMark: 1 << 20 });
    file.on("drain", () => report(this.length + file.bytesWritten));
    try {
      // The file is ended apart, so that what arrived before a cut is still written.
      await pipeline(body, file, { end: false });
    } finally {
      await finished(file.end());
      this.length += file.bytesWritten;
      report(total);
    }
  }

  private async sizeOnDisk(): Promise<number> {
    return (await stat(this.path).catch(ifMissing))?.size ?? 0;
  }

  private async discard<Cause>(cause: Cause): Promise<Cause> {
    await rm(this.path, { force: true });
    [this.length, this.version] = [0, undefined];
    return cause;
  }
}

function wrongSize(got: number, expected: number): BadReply {
  return new BadReply(`the server sent ${grouped(got)} bytes where ${grouped(expected)} were due`);
}
