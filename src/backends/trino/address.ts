import { UsageError } from "../../errors.js";
import { withoutSecrets } from "../../text.js";

/** How to reach a coordinator, and where names without a catalog or schema are looked up. */
export interface TrinoTarget {
  host: string;
  port: number;
  tls: boolean;
  user: string;
  password?: string;
  token?: string;
  catalog: string;
  schema: string;
  session?: Record<string, string>;
}

/** Reads `trino://user@host:port/catalog/schema`, with `#table` or `/table` after it for an input. */
export function parseTrinoAddress(
  address: string,
  names: "schema" | "table",
  env: NodeJS.ProcessEnv = process.env,
): TrinoTarget & { table: string } {
  const form = `trino://user@host:port/catalog/schema${names === "table" ? "/table" : ""}`;
  try {
    const url = new URL(address);
    const path = url.pathname.split("/").filter(Boolean).map(decodeURIComponent);
    if (names === "table" && url.hash) {
      const parts = decodeURIComponent(url.hash.slice(1)).split(".");
      // `#schema.table` takes the place of the address's own schema.
      path.splice(Math.max(0, 3 - parts.length), path.length, ...parts);
    }
    const { ssl, token = env.TRINO_TOKEN || undefined, ...session } = Object.fromEntries(url.searchParams);
    if (!url.username || path.length !== (names === "table" ? 3 : 2) || !/^(true|false)$/.test(ssl ?? "true"))
      throw new URIError();
    const [catalog = "", schema = "", table = ""] = path.map((name) => name.toLowerCase());
    const password = decodeURIComponent(url.password) || env.TRINO_PASSWORD || undefined;
    const tls = ssl ? ssl === "true" : Boolean(password ?? token) || url.port === "443";
    const port = Number(url.port || (tls ? 443 : 8080));
    const user = decodeURIComponent(url.username);
    return { host: url.hostname, port, tls, user, password, token, catalog, schema, table, session };
  } catch {
    throw new UsageError(`${withoutSecrets(address)} does not name a ${names}. Write it as ${form}.`);
  }
}
