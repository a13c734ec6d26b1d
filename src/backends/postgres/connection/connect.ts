import { once } from "node:events";
import { createConnection } from "node:net";
import pg from "pg";
import { codeOf, messageOf, UsageError } from "../../../errors.js";
import { withoutSecrets } from "../../../text.js";
import { type Parameters, resolveParameters } from "./parameters.js";
import { type Server, serversOf, socketPath } from "./servers.js";
import { tlsOptions } from "./tls.js";
import { readPassword, userFile } from "./user-files.js";

/** The driver's types leave out the key that the server sends for cancelling. */
export type Client = pg.Client & { processID: number; secretKey: number };

/** Whether to use TLS, on the first try and on the second. The stricter modes try once, with TLS. */
const TLS_TRIES: Record<string, boolean[]> = {
  disable: [false],
  allow: [false, true],
  prefer: [true, false],
};

/** What each value of `target_session_attrs` asks of a server. */
const SESSION_TESTS: Record<string, string> = {
  "read-write": "current_setting('transaction_read_only') = 'off'",
  "read-only": "current_setting('transaction_read_only') = 'on'",
  primary: "not pg_is_in_recovery()",
  standby: "pg_is_in_recovery()",
};

const DEFAULT_TIMEOUT_SECONDS = 30;
const CANNOT_CONNECT_NOW = "57P03";
const CANCEL_REQUEST = 80877102;

/** The server is down, or not of the kind wanted, so the next one is tried. */
class Unavailable extends Error {}
/** The server and the client did not agree on TLS or on the login, so the other TLS choice is tried. */
class Rejected extends Error {}

/** Connects as psql would to the same URL. */
export async function connect(
  url: string,
  types: pg.CustomTypesConfig,
  signal?: AbortSignal,
): Promise<Client> {
  const failures = new Set<string>();
  try {
    const parameters = resolveParameters(url);
    const servers = serversOf(parameters);
    const { target_session_attrs: target = "any", sslmode = "" } = parameters;
    for (const wanted of target === "prefer-standby" ? ["standby", "any"] : [target]) {
      for (const server of servers) {
        const tries = socketPath(server) ? [false] : (TLS_TRIES[sslmode] ?? [true]);
        for (const useTls of tries) {
          try {
            return await keepIf(wanted, await logIn(server, parameters, useTls, { types, signal }));
          } catch (error) {
            if (error instanceof Rejected && useTls !== tries.at(-1)) {
              // Without a server's answer, the fault is only that it has no TLS, which this mode allows.
              if (
                error.cause instanceof pg.DatabaseError ||
                error.cause instanceof UsageError ||
                codeOf(error.cause)
              )
                failures.add(error.message);
            } else if (error instanceof Unavailable) {
              failures.add(error.message);
              break;
            } else throw error;
          }
        }
      }
    }
  } catch (error) {
    signal?.throwIfAborted();
    if (error instanceof UsageError)
      throw new UsageError(`Cannot connect to ${withoutSecrets(url)}. ${error.message}`);
    failures.add(messageOf(error));
  }
  throw new UsageError(
    `Cannot connect to ${withoutSecrets(url)}: ${[...failures].join("; ")}. ` +
      "Check the address, the PG* variables and that the server is up.",
  );
}

/** Stops the statement under way. Unlike `pg_cancel_backend`, the protocol's own request passes through a pooler. */
export async function cancel({ host, port, processID, secretKey }: Client): Promise<void> {
  const request = Buffer.alloc(16);
  for (const [index, word] of [16, CANCEL_REQUEST, processID, secretKey].entries())
    request.writeInt32BE(word, 4 * index);
  const path = socketPath({ address: host, port });
  const socket = createConnection(path ? { path } : { host, port });
  // The server closes first: pgbouncer drops a request whose sender has left.
  socket.unref().resume().write(request);
  await once(socket, "close");
}

async function logIn(
  server: Server,
  parameters: Parameters,
  useTls: boolean,
  { types, signal }: { types: pg.CustomTypesConfig; signal?: AbortSignal },
): Promise<Client> {
  signal?.throwIfAborted();
  const needsBinding = parameters.channel_binding === "require";
  let stage = "starting" as "starting" | "dialing" | "negotiating" | "asked for password" | "logged in";
  let canBind = false;
  let isBound = false;
  const checkBinding = (holds: boolean): void => {
    if (needsBinding && !holds)
      throw new UsageError("channel_binding=require needs TLS and a SCRAM password, which this login lacks.");
  };
  let client: Client | undefined;
  const giveUp = (): void =>
    void client?.connection.stream.destroy(
      new Unavailable(`${server.address}:${server.port} did not answer in time`),
    );
  const seconds = Number(parameters.connect_timeout ?? DEFAULT_TIMEOUT_SECONDS);
  const timer = seconds > 0 ? setTimeout(giveUp, seconds * 1000) : undefined;
  signal?.addEventListener("abort", giveUp);
  try {
    client = new pg.Client({
      ...driverOptions(server, parameters, useTls),
      types,
      password: () => {
        stage = "asked for password";
        checkBinding(canBind);
        const password = passwordFor(server, parameters);
        stage = "negotiating";
        return password;
      },
    }) as Client;
    // A dropped connection also fails the statement under way, which reports it.
    client.on("error", () => {});
    client.connection
      .on("connect", () => (stage = "negotiating"))
      .on(
        "authenticationSASL",
        ({ mechanisms }) => (canBind = useTls && mechanisms.includes("SCRAM-SHA-256-PLUS")),
      )
      .on("authenticationSASLFinal", () => (isBound = canBind))
      .on("authenticationOk", () => (stage = "logged in"));
    stage = "dialing";
    await client.connect();
    checkBinding(isBound);
    return client;
  } catch (cause) {
    client?.connection.stream.destroy();
    if (cause instanceof Unavailable || stage === "asked for password" || stage === "logged in") throw cause;
    if (stage === "dialing" || codeOf(cause) === CANNOT_CONNECT_NOW) throw new Unavailable(messageOf(cause));
    throw new Rejected(messageOf(cause), { cause });
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", giveUp);
  }
}

function driverOptions(server: Server, parameters: Parameters, useTls: boolean): pg.ClientConfig {
  return {
    host: server.address,
    port: server.port,
    user: parameters.user,
    database: parameters.dbname,
    options: parameters.options,
    application_name: parameters.application_name ?? parameters.fallback_application_name ?? "crivo",
    keepAlive: parameters.keepalives !== "0",
    keepAliveInitialDelayMillis: Number(parameters.keepalives_idle ?? 0) * 1000,
    ssl: useTls && tlsOptions(parameters, server.name),
    sslnegotiation: useTls && parameters.sslnegotiation === "direct" ? "direct" : "postgres",
    enableChannelBinding: useTls && parameters.channel_binding !== "disable",
  };
}

function passwordFor({ name, port }: Server, parameters: Parameters): string {
  const { user, dbname, passfile = userFile(".pgpass", "pgpass.conf") } = parameters;
  const password = parameters.password ?? readPassword(passfile, [name, String(port), dbname, user]);
  if (password) return password;
  throw new UsageError(
    `The server asks for a password for "${user}", and none was given. ` +
      `Set PGPASSWORD, or add the line ${name.replaceAll(":", "\\:")}:${port}:${dbname}:${user}:PASSWORD to ${passfile}.`,
  );
}

async function keepIf(wanted: string, client: Client): Promise<Client> {
  const test = SESSION_TESTS[wanted];
  if (!test || (await client.query(`select where ${test}`)).rowCount) return client;
  await client.end();
  throw new Unavailable(`${client.host}:${client.port} is not ${wanted}`);
}
