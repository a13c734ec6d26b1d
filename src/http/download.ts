import { createWriteStream } from "node:fs";
import { pipeline } from "node:stream/promises";
import { type Dispatcher, EnvHttpProxyAgent, interceptors, request } from "undici";
import { messageOf, RefusedError, UsageError } from "../errors.js";
import type { RunOptions } from "../options.js";
import { VERSION } from "../package.js";
import { withoutSecrets } from "../text.js";

const SILENCE_MS = 30_000;

/** Saves the body at `url` to a file, retrying and resuming where the server allows. */
export async function download(url: string, path: string, { signal, onProgress }: RunOptions): Promise<void> {
  const shown = withoutSecrets(url);
  const agent = new EnvHttpProxyAgent({ headersTimeout: SILENCE_MS, bodyTimeout: SILENCE_MS });
  const dispatcher: Dispatcher = agent.compose(
    interceptors.retry({ maxRetries: 3 }),
    interceptors.redirect({ maxRedirections: 10 }),
  );
  try {
    const { username, password } = new URL(url);
    const credentials = Buffer.from(decodeURIComponent(`${username}:${password}`)).toString("base64");
    const headers = {
      "user-agent": `crivo/${VERSION}`,
      ...(username && { authorization: `Basic ${credentials}` }),
    };
    const response = await request(url, { dispatcher, headers, signal });
    if (response.statusCode !== 200) {
      await response.body.dump();
      throw new RefusedError(`${shown}: the server answered ${response.statusCode}. Check the address.`);
    }
    const total = Number(response.headers["content-length"] ?? Number.POSITIVE_INFINITY);
    const report = (done: number): void =>
      onProgress?.({ kind: "progress", task: `downloading ${shown}`, done, total, unit: "bytes" });
    const file = createWriteStream(path).on("drain", () => report(file.bytesWritten));
    await pipeline(response.body, file);
    report(total);
  } catch (error) {
    signal?.throwIfAborted();
    if (error instanceof RefusedError) throw error;
    throw new UsageError(
      `${shown}: the download failed: ${messageOf(error)}. Check the address and try again.`,
    );
  } finally {
    await agent.destroy();
  }
}
