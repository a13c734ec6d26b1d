import { userInfo } from "node:os";
import { UsageError } from "../../../errors.js";
import { readService } from "./user-files.js";

/** libpq's keywords, each with its environment variable. */
const VARIABLES = {
  host: "PGHOST",
  hostaddr: "PGHOSTADDR",
  port: "PGPORT",
  dbname: "PGDATABASE",
  user: "PGUSER",
  password: "PGPASSWORD",
  passfile: "PGPASSFILE",
  service: "PGSERVICE",
  options: "PGOPTIONS",
  application_name: "PGAPPNAME",
  fallback_application_name: "",
  connect_timeout: "PGCONNECT_TIMEOUT",
  keepalives: "",
  keepalives_idle: "",
  target_session_attrs: "PGTARGETSESSIONATTRS",
  load_balance_hosts: "PGLOADBALANCEHOSTS",
  channel_binding: "PGCHANNELBINDING",
  sslmode: "PGSSLMODE",
  sslnegotiation: "PGSSLNEGOTIATION",
  sslrootcert: "PGSSLROOTCERT",
  sslcrl: "PGSSLCRL",
  sslcert: "PGSSLCERT",
  sslcertmode: "PGSSLCERTMODE",
  sslkey: "PGSSLKEY",
  sslpassword: "",
  ssl_min_protocol_version: "PGSSLMINPROTOCOLVERSION",
  ssl_max_protocol_version: "PGSSLMAXPROTOCOLVERSION",
  gssencmode: "PGGSSENCMODE",
  sslcrldir: "PGSSLCRLDIR",
  require_auth: "PGREQUIREAUTH",
  requirepeer: "PGREQUIREPEER",
} as const;

export type Parameters = Partial<Record<keyof typeof VARIABLES, string>>;

/** Tuning that the driver lacks, and that changes neither the server reached nor how safely. */
const IGNORED =
  /^(client_encoding|keepalives_(interval|count)|tcp_user_timeout|ssl(compression|sni)|krbsrvname|gss(lib|delegation))$/;

const TLS_VERSIONS = ["TLSv1", "TLSv1.1", "TLSv1.2", "TLSv1.3"];

/** A safeguard that crivo cannot give is refused, since to ignore it would connect less safely than asked. */
const CHOICES: { [keyword in keyof Parameters]: string[] } = {
  sslmode: ["disable", "allow", "prefer", "require", "verify-ca", "verify-full"],
  sslnegotiation: ["postgres", "direct"],
  sslcertmode: ["disable", "allow"],
  ssl_min_protocol_version: TLS_VERSIONS,
  ssl_max_protocol_version: TLS_VERSIONS,
  channel_binding: ["disable", "prefer", "require"],
  target_session_attrs: ["any", "read-write", "read-only", "primary", "standby", "prefer-standby"],
  load_balance_hosts: ["disable", "random"],
  gssencmode: ["disable", "prefer"],
  sslcrldir: [],
  require_auth: [],
  requirepeer: [],
};

/** `new URL` takes neither a list of hosts nor a user without a host. */
const URL_PARTS = /^postgres(?:ql)?:\/\/(?:([^/@]*(?:@[^/?@]*)*)@)?([^/?]*)(?:\/([^?]*))?(?:\?(.*))?$/is;

/** As in libpq, the URL comes first, then its service, then the `PG*` variables, then the defaults. */
export function resolveParameters(url: string): Parameters {
  const given = parseUrl(url);
  const service = given.service ?? process.env.PGSERVICE;
  const inEnvironment = Object.entries(VARIABLES).map(([keyword, name]) => [keyword, process.env[name]]);
  const all = { ...Object.fromEntries(inEnvironment), ...(service ? readService(service) : {}), ...given };
  const parameters: Parameters = {};
  for (const [keyword, value] of Object.entries<string | undefined>(all)) {
    if (!value || IGNORED.test(keyword)) continue;
    checkParameter(keyword, value);
    parameters[keyword as keyof Parameters] = value;
  }
  parameters.user ??= userInfo().username;
  parameters.dbname ??= parameters.user;
  const trustsSystem = parameters.sslrootcert === "system";
  parameters.sslmode ??= trustsSystem
    ? "verify-full"
    : process.env.PGREQUIRESSL === "1"
      ? "require"
      : "prefer";
  if (trustsSystem && parameters.sslmode !== "verify-full")
    throw new UsageError(
      "sslrootcert=system needs sslmode=verify-full, since anyone can get a public certificate.",
    );
  if (parameters.sslnegotiation === "direct" && !/^(require|verify)/.test(parameters.sslmode))
    throw new UsageError("sslnegotiation=direct needs sslmode=require or a stricter one.");
  return parameters;
}

export function parseUrl(url: string): Parameters {
  const parts = URL_PARTS.exec(url);
  if (!parts) throw new UsageError("The address must start with postgres://.");
  const [, login = "", servers = "", dbname = "", query = ""] = parts;
  const [user = "", ...password] = login.split(":");
  const pairs = servers.split(",").map((server) => /^(?:\[(.+)\]|([^:]*))(?::(.*))?$/s.exec(server) ?? []);
  const host = pairs.map(([, ipv6, name]) => ipv6 ?? name).join(",");
  const port = pairs.map((pair) => pair[3]).join(",");
  const entries = Object.entries({ user, password: password.join(":"), host, port, dbname }).filter(
    ([, value]) => value,
  );
  for (const pair of query.split("&").filter(Boolean)) {
    const [keyword = "", ...value] = (pair === "ssl=true" ? "sslmode=require" : pair).split("=");
    if (value.length === 0) throw new UsageError('Each setting after the "?" must read name=value.');
    entries.push([keyword, value.join("=")]);
  }
  try {
    return Object.fromEntries(entries.map((entry) => entry.map(decodeURIComponent)));
  } catch {
    throw new UsageError('The address has a stray "%". Write it as %25.');
  }
}

function checkParameter(keyword: string, value: string): void {
  if (!Object.hasOwn(VARIABLES, keyword))
    throw new UsageError(`"${keyword}" is not a connection setting that crivo knows. Correct or remove it.`);
  const choices = CHOICES[keyword as keyof Parameters];
  if (choices?.length === 0) throw new UsageError(`crivo cannot honour ${keyword}. Connect without it.`);
  if (choices && !choices.includes(value))
    throw new UsageError(`${keyword} takes one of ${choices.join(", ")}; got "${value}".`);
  if (/^(connect_timeout|keepalives)/.test(keyword) && !/^\s*-?\d+\s*$/.test(value))
    throw new UsageError(`${keyword} takes a whole number; got "${value}".`);
}
