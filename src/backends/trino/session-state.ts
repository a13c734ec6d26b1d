import type { TrinoTarget } from "./address.js";

type Headers = Record<string, string | string[] | undefined>;

/** Each list of `name=value` entries: its request header, and the response headers that add and remove an entry. */
const LISTS: { send: string; add: string; remove?: string }[] = [
  { send: "x-trino-session", add: "x-trino-set-session", remove: "x-trino-clear-session" },
  { send: "x-trino-role", add: "x-trino-set-role" },
  { send: "x-trino-prepared-statement", add: "x-trino-added-prepare", remove: "x-trino-deallocated-prepare" },
];

/** What `use`, `set session`, `set role` and `prepare` have set. The server keeps none of it, so each statement sends it all. */
export class SessionState {
  private catalog: string;
  private schema: string;
  /** The entries by request header. They stay URL-encoded, as they come and go. */
  private readonly lists: Record<string, string[]>;

  constructor({ catalog, schema, session = {} }: TrinoTarget) {
    this.catalog = catalog;
    this.schema = schema;
    const properties = Object.entries(session).map(([name, value]) => `${name}=${encodeURIComponent(value)}`);
    this.lists = { "x-trino-session": properties };
  }

  headers(): Headers {
    return { "x-trino-catalog": this.catalog, "x-trino-schema": this.schema, ...this.lists };
  }

  update(response: Headers): void {
    this.catalog = String(response["x-trino-set-catalog"] ?? this.catalog);
    this.schema = String(response["x-trino-set-schema"] ?? this.schema);
    for (const { send, add, remove } of LISTS) {
      const added = entriesOf(response[add]);
      const outdated = [...added.map(nameOf), ...entriesOf(remove && response[remove])];
      const others = this.lists[send]?.filter((entry) => !outdated.includes(nameOf(entry))) ?? [];
      this.lists[send] = [...others, ...added];
    }
  }
}

/** A header may be repeated, and a proxy may join the repeats with commas. */
function entriesOf(header: Headers[string]): string[] {
  return String(header ?? "").match(/[^,\s]+/g) ?? [];
}

function nameOf(entry: string): string {
  return entry.replace(/=.*/, "");
}
