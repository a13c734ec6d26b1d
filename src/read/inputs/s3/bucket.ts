import { AwsV4Signer } from "aws4fetch";
import { RefusedError, UsageError } from "../../../errors.js";
import { type HttpClient, headerOf, type Request, textOf } from "../../../http/client.js";
import { saveFile } from "../../../http/download.js";
import { BadReply, HttpError } from "../../../http/retry.js";
import { XmlReader } from "../../../xml.js";

/** What a server says to a request that it will not serve, however often it is asked. */
const REFUSALS = [301, 400, 401, 403, 404];

const KEYS_ADVICE =
  "Check AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_SESSION_TOKEN, and what they may read";

/** A bucket, reached as the `AWS_*` variables say. Keys come from there alone, and without them no request is signed. */
export class Bucket {
  private region: string;
  private readonly endpoint: string | undefined;
  private readonly keys: { accessKeyId: string; secretAccessKey: string; sessionToken?: string } | undefined;

  constructor(
    private readonly name: string,
    env: NodeJS.ProcessEnv = process.env,
  ) {
    const { AWS_ACCESS_KEY_ID: accessKeyId, AWS_SECRET_ACCESS_KEY: secretAccessKey } = env;
    if (accessKeyId && secretAccessKey)
      this.keys = { accessKeyId, secretAccessKey, sessionToken: env.AWS_SESSION_TOKEN || undefined };
    else if (accessKeyId || secretAccessKey)
      throw new UsageError(
        "Set both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or neither for a public bucket.",
      );
    if (/[^ -~]/.test(`${accessKeyId}${env.AWS_SESSION_TOKEN}`))
      throw new UsageError(
        "AWS_ACCESS_KEY_ID or AWS_SESSION_TOKEN holds a line break or another stray character. Set it again.",
      );
    this.region = env.AWS_REGION || env.AWS_DEFAULT_REGION || "us-east-1";
    if (!isRegion(this.region))
      throw new UsageError(`"${this.region}" is no region. Set AWS_REGION to one such as sa-east-1.`);
    this.endpoint = (env.AWS_ENDPOINT_URL_S3 || env.AWS_ENDPOINT_URL)?.replace(/\/+$/, "") || undefined;
    if (this.endpoint && !(/^https?:\/\//i.test(this.endpoint) && URL.canParse(this.endpoint)))
      throw new UsageError(
        "AWS_ENDPOINT_URL is no web address. Give one that starts with https:// or http://.",
      );
  }

  addressOf(key: string): string {
    return `s3://${this.name}/${key}`;
  }

  urlOf(key: string): string {
    // A URL would resolve these, and so name another object.
    if (/(^|\/)\.\.?(\/|$)/.test(key))
      throw new UsageError(`${this.addressOf(key)} has "." or ".." as a folder. Write the key without it.`);
    const path = key.split("/").map(encodeURIComponent).join("/");
    if (this.endpoint) return `${this.endpoint}/${this.name}/${path}`;
    const host = `s3.${this.region}.amazonaws.com${this.region.startsWith("cn-") ? ".cn" : ""}`;
    // AWS's certificate does not cover a name with dots.
    return /^[a-z\d-]+$/.test(this.name)
      ? `https://${this.name}.${host}/${path}`
      : `https://${host}/${this.name}/${path}`;
  }

  async has(http: HttpClient, key: string): Promise<boolean> {
    return (await this.ask(http, "HEAD", key)).status < 300;
  }

  /** Every key under the prefix. With `isShallow`, each subfolder stands for its keys, and ends in a slash. */
  async list(http: HttpClient, prefix: string, isShallow: boolean): Promise<string[]> {
    const keys: string[] = [];
    let token: string | undefined;
    do {
      const query = Object.entries({
        "list-type": "2",
        prefix,
        ...(isShallow && { delimiter: "/" }),
        ...(token && { "continuation-token": token }),
      }).map(([name, value]) => `${name}=${encodeURIComponent(value)}`);
      const { status, xml } = await this.ask(http, "GET", prefix, query.join("&"));
      if (status >= 300) throw new UsageError(this.explain(prefix, status, xml));
      const texts = (path: string): string[] => xml.get(`ListBucketResult/${path}`) ?? [];
      keys.push(...texts("Contents/Key"), ...texts("CommonPrefixes/Prefix"));
      const [next] = texts("NextContinuationToken");
      const isCut = texts("IsTruncated")[0] === "true";
      if (isCut && (!next || next === token))
        throw new UsageError(
          `${this.addressOf(prefix)}: the server cut its list short, with no way to go on. Name the files.`,
        );
      token = isCut ? next : undefined;
    } while (token);
    return keys;
  }

  async save(http: HttpClient, key: string, path: string): Promise<void> {
    const name = this.addressOf(key);
    await saveFile(http, { ...this.signed("GET", this.urlOf(key)), label: name, name, path }).catch(
      (error) => {
        if (!(error instanceof HttpError && error.status)) throw error;
        throw new RefusedError(this.explain(key, error.status, parseXml(error.body)), {
          code: "unavailable",
        });
      },
    );
  }

  /** A server that refuses may name the bucket's own region, and is then asked once more there. */
  private async ask(
    http: HttpClient,
    method: string,
    key: string,
    query?: string,
    mayMove = true,
  ): Promise<{ status: number; xml: Xml }> {
    const url = query ? `${this.urlOf("")}?${query}` : this.urlOf(key);
    const request = { ...this.signed(method, url), method, label: this.addressOf(key), accept: REFUSALS };
    const { region, ...answer } = await http.request(request, async (reply) => {
      const status = reply.statusCode;
      const xml = parseXml(await textOf(reply));
      if (query && status < 300 && !xml.has("ListBucketResult"))
        throw new BadReply("the server's answer is not a list of S3 objects");
      return { status, xml, region: headerOf(reply, "x-amz-bucket-region") ?? xml.get("Error/Region")?.[0] };
    });
    if (answer.status < 300 || !mayMove || !region || region === this.region || !isRegion(region))
      return answer;
    this.region = region;
    return this.ask(http, method, key, query, false);
  }

  private signed(method: string, url: string): Pick<Request, "url" | "secretHeaders"> {
    const { keys, region } = this;
    if (!keys) return { url };
    const secretHeaders = async (): Promise<Record<string, string>> =>
      Object.fromEntries(
        (await new AwsV4Signer({ ...keys, method, url, region, service: "s3" }).sign()).headers,
      );
    return { url, secretHeaders };
  }

  /** Gives the server's code and not its message, which may quote a key. */
  private explain(key: string, status: number, xml: Xml): string {
    const [code] = xml.get("Error/Code") ?? [];
    const deniedAdvice = this.keys
      ? KEYS_ADVICE
      : "Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY: crivo reads no profile and asks no metadata service";
    const isDenied = status === 401 || status === 403 || /Token/.test(code ?? "");
    const advice = isDenied ? deniedAdvice : "Check the address, AWS_REGION and AWS_ENDPOINT_URL";
    return `${this.addressOf(key)}: the server answered ${status}${code ? ` (${code})` : ""}. ${advice}.`;
  }
}

/** A region becomes part of a host's name. */
function isRegion(text: string): boolean {
  return /^[\w-]+$/.test(text);
}

/** The texts of the elements at each path, such as `Error/Code`. */
type Xml = ReadonlyMap<string, string[]>;

/** Text that is not whole XML has no elements. */
function parseXml(source: string): Xml {
  const elements = new Map<string, string[]>();
  const open: string[] = [];
  const xml = new XmlReader(Buffer.from(source));
  try {
    while (xml.next()) {
      open.splice(xml.depth - 1, open.length, xml.name);
      const [path, text] = [open.join("/"), xml.text()];
      if (!elements.get(path)?.push(text)) elements.set(path, [text]);
    }
    return elements;
  } catch {
    return new Map();
  }
}
