import { type HttpClient, textOf } from "../http/client.js";
import { BadReply } from "../http/retry.js";
import { XmlReader } from "../xml.js";

/** A file or folder in a WebDAV listing. */
export interface Entry {
  name: string;
  size?: number;
  /** The ETag, or else the time of the last change. */
  version?: string;
}

/** What a folder holds, and the folder itself. The address must end in a slash. */
export function listFolder(http: HttpClient, url: string): Promise<Entry[]> {
  return http.request({ url, method: "PROPFIND", headers: { depth: "1" } }, async (reply) => {
    const text = await textOf(reply);
    const entries = parseListing(text);
    if (entries) return entries;
    const got =
      text.trim() === "" ? "an empty body" : /<html/i.test(text) ? "an HTML page" : "something else";
    throw new BadReply(`the server answered ${reply.statusCode} with ${got} where a WebDAV listing was due`);
  });
}

/** Returns nothing unless the text is a whole `multistatus`. */
export function parseListing(source: string): Entry[] | undefined {
  const responses: Map<string, string>[] = [];
  /** By depth, the attributes in force, among which are the namespaces. */
  const scopes: Record<string, string>[] = [];
  const xml = new XmlReader(Buffer.from(source));
  let isListing = false;
  try {
    while (xml.next()) {
      const scope = { ...scopes[xml.depth - 1], ...xml.attributes() };
      scopes[xml.depth] = scope;
      if (scope[xml.prefix ? `xmlns:${xml.prefix}` : "xmlns"] !== "DAV:") continue;
      const text = xml.text().trim();
      if (xml.name === "multistatus") isListing = true;
      else if (xml.name === "response") responses.push(new Map());
      else if (text !== "") responses.at(-1)?.set(xml.name, text);
    }
    return isListing && responses.length > 0 ? responses.map(toEntry) : undefined;
  } catch {
    return undefined;
  }
}

function toEntry(properties: Map<string, string>): Entry {
  const size = properties.get("getcontentlength");
  return {
    name: decodeURIComponent(properties.get("href")?.replace(/\/$/, "").split("/").at(-1) ?? ""),
    size: size === undefined ? undefined : Number(size),
    version: properties.get("getetag")?.replaceAll('"', "") ?? properties.get("getlastmodified"),
  };
}
