import { UsageError } from "../errors.js";
import { type HttpClient, textOf, withHttp } from "../http/client.js";
import { HttpError } from "../http/retry.js";
import type { RunOptions } from "../options.js";
import { withoutSecrets } from "../text.js";
import { MONTH_NAME, stampOf, ZIPS } from "./layout.js";
import { listFolder } from "./webdav.js";

export interface ShareOptions extends RunOptions {
  /** The WebDAV folder that holds the months. Default: Receita Federal's. */
  baseUrl?: string;
  /** The public share's id. Default: Receita Federal's. */
  shareToken?: string;
  userAgent?: string;
  /** The most downloads at once. Default: 4. */
  streams?: number;
  /** How many attempts in a row may bring no new byte. Default: 4. */
  attempts?: number;
  /** The first pause between attempts, in seconds. It doubles, up to 120. Default: 5. */
  retryDelay?: number;
  /** How many seconds of silence are a stall. Default: 30. */
  stallTimeout?: number;
}

export interface ListedZip {
  name: string;
  url: string;
  size: number;
  /** Tells this upload of the zip from any other. */
  identity: string;
}

export interface Listing {
  month: string;
  zips: ListedZip[];
  /** The names of the zips, out of the 37 of a month, that are missing. */
  missing: string[];
}

export interface MonthSummary {
  month: string;
  complete: boolean;
  missing: string[];
  sizeBytes: number;
}

const BASE_URL = "https://arquivos.receitafederal.gov.br/public.php/webdav";
const SHARE_TOKEN = "YggdBLfdninEJX9";
const SETTINGS_HINT =
  "If the share has moved, set --base-url (BASE_URL) and --share-token (SHARE_TOKEN); if a firewall answers, try another --user-agent.";
/** Enough for the zip's directory, which names its member. */
const TAIL_BYTES = 512;

/** The months on the share, oldest first. */
export function cnpjMonths(options: ShareOptions = {}): Promise<MonthSummary[]> {
  return withShare(options, async (share) => {
    const listings = await Promise.all((await share.months()).map((month) => share.listing(month)));
    return listings.map(({ month, zips, missing }) => ({
      month,
      complete: missing.length === 0,
      missing,
      sizeBytes: zips.reduce((sum, zip) => sum + zip.size, 0),
    }));
  });
}

export async function withShare<T>(options: ShareOptions, work: (share: Share) => Promise<T>): Promise<T> {
  const {
    signal,
    onProgress,
    userAgent,
    streams = 4,
    attempts = 4,
    retryDelay = 5,
    stallTimeout = 30,
  } = options;
  if (![streams, attempts].every((count) => Number.isInteger(count) && count > 0))
    throw new UsageError("--streams and --attempts each take a whole number of 1 or more.");
  if (!(retryDelay >= 0 && stallTimeout > 0))
    throw new UsageError("--retry-delay and --stall-timeout each take a number of seconds.");
  const headers = {
    authorization: `Basic ${Buffer.from(`${options.shareToken ?? SHARE_TOKEN}:`).toString("base64")}`,
    ...(userAgent && { "user-agent": userAgent }),
  };
  const retryPolicy = { attempts, delayMs: 1000 * retryDelay, silenceMs: 1000 * stallTimeout };
  return withHttp({ signal, onProgress, headers, streams, retryPolicy }, (http) =>
    work(new Share(http, (options.baseUrl ?? BASE_URL).replace(/\/*$/, "/"))),
  );
}

/** Receita's public share: a folder for each month. */
export class Share {
  constructor(
    readonly http: HttpClient,
    private readonly url: string,
  ) {}

  /** Oldest first, and never none. */
  async months(): Promise<string[]> {
    const names = (await this.list(this.url)).map(({ name }) => name);
    const months = names.filter((name) => MONTH_NAME.test(name)).sort();
    if (months.length > 0) return months;
    throw new UsageError(`${withoutSecrets(this.url)} holds no folder named as a month. ${SETTINGS_HINT}`);
  }

  async listing(month: string): Promise<Listing> {
    const folder = `${this.url}${month}/`;
    const entries = await this.list(folder);
    const zips = ZIPS.flatMap((name): ListedZip[] => {
      const entry = entries.find((each) => each.name.toLowerCase() === name.toLowerCase());
      // A file that is still being uploaded may be listed as empty.
      if (!entry?.size) return [];
      const { size, version = "" } = entry;
      return [{ name, url: folder + entry.name, size, identity: [month, name, size, version].join("/") }];
    });
    return { month, zips, missing: ZIPS.filter((name) => !zips.some((zip) => zip.name === name)) };
  }

  /** The stamp in the name of a zip's member, from its last bytes; nothing where the server sends no ranges. */
  stampOf({ url, size }: ListedZip): Promise<string | undefined> {
    const headers = { range: `bytes=${Math.max(0, size - TAIL_BYTES)}-` };
    return this.http.request({ url, headers, accept: [416] }, async (reply) =>
      reply.statusCode === 206 ? stampOf(await textOf(reply, TAIL_BYTES).catch(() => "")) : undefined,
    );
  }

  private list(url: string): ReturnType<typeof listFolder> {
    return listFolder(this.http, url).catch((error) => {
      throw error instanceof HttpError ? new UsageError(`${error.problem}. ${SETTINGS_HINT}`) : error;
    });
  }
}
