import type { Database } from "../../database/database.js";
import { UsageError } from "../../errors.js";
import type { RunOptions } from "../../options.js";
import { type Settings, settingsOf } from "../node.js";
import { type Profile, requiredSetting } from "../project/profile.js";
import type { Adapter } from "./adapter.js";

/** Reads dbt-trino's profiles. */
export class TrinoAdapter implements Adapter {
  readonly type = "trino";
  readonly database: string;
  readonly schema: string;
  readonly target: Settings;
  readonly destination: string;
  readonly nullWordIsNull = true;
  readonly seedTypes = {
    float: "double",
    timestamp: "timestamp(6)",
    timestamptz: "timestamp(6) with time zone",
    text: "varchar",
  };

  constructor(
    profile: Profile,
    private readonly options: RunOptions,
  ) {
    const { output, file } = profile;
    const method = String(output.method ?? "none");
    if (!["none", "ldap", "jwt"].includes(method))
      throw new UsageError(
        `${file}: crivo signs in to Trino by the method none, ldap or jwt, not "${method}".`,
      );
    this.database = requiredSetting(profile, "database", output.database ?? output.catalog);
    this.schema = requiredSetting(profile, "schema");
    const host = requiredSetting(profile, "host");
    const port = Number(requiredSetting(profile, "port"));
    const user = requiredSetting(profile, "user");
    this.target = { host, port, user, catalog: this.database };
    const query = new URLSearchParams(settingsOf(output.session_properties) as Record<string, string>);
    if (output.http_scheme) query.set("ssl", String(output.http_scheme === "https"));
    if (method === "jwt") query.set("token", requiredSetting(profile, "jwt_token"));
    const password = method === "ldap" ? requiredSetting(profile, "password") : "";
    const login = [user, password].map(encodeURIComponent).join(":");
    const path = [this.database, this.schema].map(encodeURIComponent).join("/");
    this.destination = `trino://${login}@${host}:${port}/${path}?${query}`;
  }

  async connect(): Promise<Database> {
    const { TrinoDatabase } = await import("../../backends/trino/database.js");
    return TrinoDatabase.connect(this.destination, this.options);
  }

  nameKey(name: string): string {
    return name.toLowerCase();
  }
}
