import { type HttpClient, textOf } from "../http/client.js";
import { BadReply } from "../http/retry.js";
import { xmlParser } from "../xml.js";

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
export function parseListing(xml: string): Entry[] | undefined {
  const entries: Entry[] = [];
  let properties = new Map<string, string>();
  let text = "";
  let isWhole = false;
  const close = (name: string): void => {
    if (name === "multistatus") isWhole = true;
    else if (name === "response") {
      entries.push(toEntry(properties));
      properties = new Map();
    } else if (text.trim() !== "") properties.set(name, text.trim());
  };
  const parser = xmlParser({ open: () => (text = ""), text: (more) => (text += more), close }, "DAV:");
  try {
    parser.write(xml);
    parser.end();
  } catch {
    return undefined;
  }
  return isWhole && entries.length > 0 ? entries : undefined;
}

function toEntry(properties: Map<string, string>): Entry {
  const size = properties.get("getcontentlength");
  return {
    name: decodeURIComponent(properties.get("href")?.replace(/\/$/, "").split("/").at(-1) ?? ""),
    size: size === undefined ? undefined : Number(size),
    version: properties.get("getetag")?.replaceAll('"', "") ?? properties.get("getlastmodified"),
  };
}
