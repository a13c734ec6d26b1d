import { UsageError } from "../../errors.js";
import type { RunOptions } from "../../options.js";
import type { Profile } from "../project/profile.js";
import type { Adapter } from "./adapter.js";

type AdapterClass = new (profile: Profile, options: RunOptions) => Adapter;

const ADAPTERS: Record<string, () => Promise<AdapterClass>> = {
  duckdb: async () => (await import("./duckdb.js")).DuckDbAdapter,
  postgres: async () => (await import("./postgres.js")).PostgresAdapter,
  trino: async () => (await import("./trino.js")).TrinoAdapter,
};

export async function adapterFor(profile: Profile, options: RunOptions): Promise<Adapter> {
  const type = String(profile.output.type);
  const load = Object.hasOwn(ADAPTERS, type) ? ADAPTERS[type] : undefined;
  if (!load) {
    throw new UsageError(
      `${profile.file}: the target "${profile.target}" has the type "${type}". ` +
        `Choose a target of type ${Object.keys(ADAPTERS).join(" or ")}.`,
    );
  }
  return new (await load())(profile, options);
}
