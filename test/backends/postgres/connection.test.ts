import { execFile, execFileSync } from "node:child_process";
import { once } from "node:events";
import { chmodSync, chownSync, copyFileSync, mkdtempSync, rmSync, statSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import fc from "fast-check";
import { afterAll, afterEach, beforeAll, describe, expect, test, vi } from "vitest";
import { freePort, startPostgres } from "../../../scripts/postgres-server.js";
import { parseUrl } from "../../../src/backends/postgres/connection/parameters.js";
import { build } from "../../../src/index.js";
import { offline } from "../../models/support.js";
import { hasPostgres, psql as viaCrivo } from "../../support/destinations.js";
import { folder } from "../../support/files.js";

const WHO = `select concat_ws(' ', current_user, current_database(),
  case when inet_server_port() is null then 'socket' when ssl then 'tls' else 'plain' end) as who
  from pg_stat_ssl where pid = pg_backend_pid()`;

const HBA = `local all secret scram-sha-256
local all all trust
hostssl all tls_only 127.0.0.1/32 trust
hostnossl all plain_only 127.0.0.1/32 trust
hostssl all certified 127.0.0.1/32 cert
host all secret 127.0.0.1/32 scram-sha-256
host all postgres 127.0.0.1/32 trust
`;

test("a URL gives back any user, password and database", () => {
  const text = fc.string({ unit: "grapheme", minLength: 1 });
  const property = fc.property(text, text, text, (user, password, dbname) => {
    const [u, p, d] = [user, password, dbname].map(encodeURIComponent);
    const expected = { user, password, dbname, host: "::1,b", port: "1,", options: password };
    expect(parseUrl(`postgresql://${u}:${p}@[::1]:1,b/${d}?options=${p}`)).toEqual(expected);
  });
  fc.assert(property, { seed: 14 });
});

describe.skipIf(!hasPostgres)("crivo and psql", () => {
  let dir: string;
  let server: Awaited<ReturnType<typeof startPostgres>>;
  let port: string;
  let closedPort: number;
  let psqlVersion: number;

  /** Fills in `$port` (the server with TLS), `$plain` (one without), `$closed` and `$dir`. */
  const filled = (text: string) =>
    text
      .replaceAll("$port", port)
      .replaceAll("$plain", new URL(process.env.CRIVO_TEST_POSTGRES).port)
      .replaceAll("$closed", String(closedPort))
      .replaceAll("$dir", dir);

  function certify(name: string, subject: string, ...more: string[]) {
    const key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", `${name}.key`];
    const args = ["req", "-x509", "-days", "1", ...key, "-out", `${name}.crt`, "-subj", `/CN=${subject}`];
    execFileSync("openssl", [...args, ...more], { cwd: dir, stdio: "pipe" });
  }

  beforeAll(async () => {
    dir = mkdtempSync(join(tmpdir(), "crivo-tls-"));
    chmodSync(dir, 0o777);
    const signed = ["-CA", "root.crt", "-CAkey", "root.key", "-addext", "basicConstraints=CA:false"];
    certify("root", "root");
    certify("stranger", "stranger");
    certify("server", "server", ...signed, "-addext", "subjectAltName=DNS:localhost,DNS:*.db.test");
    certify("client", "certified", ...signed);
    execFileSync("openssl", "ec -in client.key -aes128 -passout pass:word -out locked.key".split(" "), {
      cwd: dir,
      stdio: "pipe",
    });
    copyFileSync(join(dir, "client.key"), join(dir, "shared.key"));
    chmodSync(join(dir, "shared.key"), 0o644);
    writeFileSync(join(dir, "hba"), HBA);
    if (statSync(dir).uid === 0) chownSync(join(dir, "server.key"), 65534, 65534);
    const files = {
      hba_file: "hba",
      ssl_ca_file: "root.crt",
      ssl_cert_file: "server.crt",
      ssl_key_file: "server.key",
    };
    const paths = Object.entries(files).map(([setting, name]) => `${setting}=${join(dir, name)}`);
    server = await startPostgres(["fsync=off", "ssl=on", `unix_socket_directories=${dir}`, ...paths]);
    port = new URL(server.url).port;
    closedPort = await freePort();
    await viaCrivo(server.url, "create database shop");
    await viaCrivo(
      server.url,
      "create user tls_only; create user plain_only; create user certified superuser; create user secret password 'p:a+s\\s'",
    );
    psqlVersion = Number(/\d+/.exec(execFileSync("psql", ["--version"], { encoding: "utf8" }))[0]);
  });

  afterAll(() => {
    server?.stop();
    rmSync(dir, { recursive: true, force: true });
  });
  afterEach(() => vi.unstubAllEnvs());

  /** A name that starts with `~/` is a file in a fresh home folder, and any other is a variable. */
  function setUp(given: Record<string, string>) {
    const entries = Object.entries(given).map(([name, value]) => [name, filled(value)]);
    const files = entries
      .filter(([name]) => name.startsWith("~/"))
      .map(([name, text]) => [name.slice(2), text]);
    const home = folder(Object.fromEntries(files));
    for (const [name] of files) chmodSync(join(home, name), 0o600);
    for (const name of Object.keys(process.env)) if (name.startsWith("PG")) vi.stubEnv(name, undefined);
    // No case may fall back on a server that happens to run on this machine.
    const defaults = Object.entries({
      HOME: home,
      PGHOST: "127.0.0.1",
      PGPORT: port,
      PGUSER: "postgres",
      PGDATABASE: "postgres",
      PGSYSCONFDIR: home,
    });
    for (const [name, value] of [...defaults, ...entries])
      if (!name.startsWith("~/")) vi.stubEnv(name, value);
    return home;
  }

  /** `expected` is who crivo connects as, or a pattern for its refusal. `since` is the first psql that knows the setting. */
  async function agree(rest: string, expected: string | RegExp, since = 0) {
    const url = `postgres://${filled(rest)}`;
    const ours = await viaCrivo(url, WHO).then(
      ([{ who }]) => who,
      (error) => error,
    );
    if (typeof expected === "string") expect(ours).toBe(expected);
    else expect(ours).toMatchObject({ exitCode: 2, message: expect.stringMatching(expected) });
    if (psqlVersion < since) return;
    const theirs = await promisify(execFile)("psql", ["-XAtw", "-c", WHO, url]).then(
      ({ stdout }) => stdout.trim(),
      ({ code }) => `exit ${code}`,
    );
    expect(theirs).toBe(typeof expected === "string" ? expected : "exit 2");
  }

  const [TLS, PLAIN] = ["postgres postgres tls", "postgres postgres plain"];
  const [NO_ROOT, NO_TLS, UNTRUSTED] = [
    /needs a root certificate/,
    /does not support SSL/,
    /self-signed|unable to/,
  ];
  const [TLS_ONLY, PLAIN_ONLY] = ["tls_only postgres tls", "plain_only postgres plain"];
  const MODES = ["", "disable", "allow", "prefer", "require", "verify-ca", "verify-full"];
  const ROOT = "sslrootcert=$dir/root.crt";

  describe.each([
    ["localhost?", [TLS, PLAIN, PLAIN, TLS, TLS, NO_ROOT, NO_ROOT]],
    [`localhost?${ROOT}&`, [TLS, PLAIN, PLAIN, TLS, TLS, TLS, TLS]],
    [`127.0.0.1?${ROOT}&`, [TLS, PLAIN, PLAIN, TLS, TLS, TLS, /not for "127.0.0.1"/]],
    [
      "localhost?sslrootcert=$dir/stranger.crt&",
      [PLAIN, PLAIN, PLAIN, PLAIN, UNTRUSTED, UNTRUSTED, UNTRUSTED],
    ],
    [`localhost:$plain?${ROOT}&`, [PLAIN, PLAIN, PLAIN, PLAIN, NO_TLS, NO_TLS, NO_TLS]],
    [`tls_only@localhost?${ROOT}&`, [TLS_ONLY, /no encryption/, ...Array(5).fill(TLS_ONLY)]],
    [`plain_only@localhost?${ROOT}&`, [...Array(4).fill(PLAIN_ONLY), ...Array(3).fill(/SSL encryption/)]],
    ["?host=$dir&", Array(7).fill("postgres postgres socket")],
  ])("%s", (start, outcomes) => {
    test.each(MODES.map((mode, index) => [mode, outcomes[index]]))("sslmode=%s", (mode, expected) => {
      setUp({});
      return agree(mode ? `${start}sslmode=${mode}` : start.slice(0, -1), expected);
    });
  });

  const CERTIFIED = "certified@localhost?sslcert=$dir/client.crt&sslkey=$dir";
  const FULL = `sslmode=verify-full&${ROOT}&hostaddr=127.0.0.1`;
  const SERVICES = {
    "~/.pg_service.conf": "# ours\n[a]\ndbname=none\n\n[prod]\n  dbname=shop\nuser=tls_only\n[z]\nport=1\n",
  };
  const SECRET = "secret postgres tls";
  const PASSWORD = { PGPASSWORD: "p:a+s\\s" };

  test.each([
    ["localhost", { PGSSLMODE: "verify-full", PGSSLROOTCERT: "$dir/root.crt" }, TLS],
    ["localhost", { PGSSLMODE: "require", PGSSLROOTCERT: "$dir/stranger.crt" }, UNTRUSTED],
    ["?sslmode=disable", { PGSSLMODE: "require" }, PLAIN],
    [":$plain?ssl=true", {}, NO_TLS],
    ["?sslmode=on", {}, /sslmode takes one of disable, allow/],
    ["localhost?sslrootcert=system", { SSL_CERT_FILE: "$dir/root.crt" }, TLS, 16],
    ["localhost?sslrootcert=system", {}, UNTRUSTED, 16],
    ["127.0.0.1?sslrootcert=system", { SSL_CERT_FILE: "$dir/root.crt" }, /is not for/, 16],
    ["localhost?sslrootcert=system&sslmode=require", {}, /needs sslmode=verify-full/, 16],
    [`a.db.test?${FULL}`, {}, TLS],
    [`a.b.db.test?${FULL}`, {}, /is not for/],
    [`${CERTIFIED}/client.key`, {}, "certified postgres tls"],
    [`${CERTIFIED}/locked.key&sslpassword=word`, {}, "certified postgres tls"],
    [`${CERTIFIED}/shared.key`, {}, /chmod 600/],
    [`${CERTIFIED}/none.key&sslmode=require`, {}, /has no key at/],
    ["certified@localhost", {}, /requires a valid client certificate/],
    ["secret:p%3Aa+s%5Cs@", {}, SECRET],
    ["secret@?password=p:a+s\\s", { PGPASSWORD: "other" }, SECRET],
    ["secret@?channel_binding=require", PASSWORD, SECRET],
    ["secret@?channel_binding=require&sslmode=disable", PASSWORD, /channel_binding=require needs/],
    ["?channel_binding=require", {}, /channel_binding=require needs/],
    ["secret:wrong@", {}, /^(?!.*wrong).*password authentication failed/],
    ["secret@", {}, /asks for a password for "secret", and none was given. Set PGPASSWORD/],
    [
      "secret@",
      { "~/.pgpass": "*:1:*:*:no\n#*:*:*:*:no\n127.0.0.1:$port:*:secret:p\\:a+s\\\\s\r\n*:*:*:*:no" },
      SECRET,
    ],
    ["secret@?host=$dir", { "~/.pgpass": "$dir:*:*:*:p\\:a+s\\\\s:more" }, "secret postgres socket"],
    ["secret@", { "~/.pgpass": "localhost:*:*:*:p\\:a+s\\\\s" }, /none was given/],
    ["secret@?passfile=$dir/hba", {}, /chmod 600/],
    ["?service=prod", SERVICES, "tls_only shop tls"],
    ["postgres@", { ...SERVICES, PGSERVICE: "prod" }, "postgres shop tls"],
    ["?service=prod", { "~/pg_service.conf": "[prod]\ndbname=shop" }, "postgres shop tls"],
    ["?service=test", SERVICES, /no service "test"/],
    ["?service=a", { "~/.pg_service.conf": "[a]\ndbname = shop" }, /pg_service.conf:2: expected a setting/],
    ["/postgres?dbname=shop", {}, "postgres shop tls"],
    ["tls_only@", { PGDATABASE: "" }, /database "tls_only" does not exist/],
    ["?sslmod=require", {}, /"sslmod" is not a connection setting/],
    ["127.0.0.1:$closed,127.0.0.1:$port", {}, TLS],
    ["", { PGHOST: "$dir/none,127.0.0.1", PGPORT: "$plain" }, PLAIN],
    ["127.0.0.1:$closed,127.0.0.1:$closed", {}, /ECONNREFUSED.*the server is up/],
    ["secret:wrong@127.0.0.1:$port,127.0.0.1:$plain", {}, /password authentication failed/],
    ["?host=127.0.0.1&port=$port,$plain", {}, /differ in length/],
    ["?target_session_attrs=read-write", {}, TLS],
    ["?target_session_attrs=standby", {}, /is not standby/],
    ["?target_session_attrs=prefer-standby", {}, TLS],
  ])("postgres://%s with %j", (rest, given, expected, since?) => {
    setUp(given);
    return agree(rest, expected, since);
  });

  test("certificates are found in ~/.postgresql", async () => {
    const home = setUp({ "~/.postgresql/root.crt": "" });
    const copies = { "root.crt": "root.crt", "postgresql.crt": "client.crt", "postgresql.key": "client.key" };
    for (const [to, from] of Object.entries(copies))
      copyFileSync(join(dir, from), join(home, ".postgresql", to));
    await agree("certified@localhost?sslmode=verify-full", "certified postgres tls");
  });

  test("a server that does not answer is left for the next", async () => {
    setUp({ PGCONNECT_TIMEOUT: "2" });
    const silent = createServer((socket) => socket.resume()).listen(await freePort(), "127.0.0.1");
    await once(silent, "listening");
    await agree(`127.0.0.1:${silent.address().port},127.0.0.1:$port`, TLS).finally(() => silent.close());
  });

  test("a profile connects by the same rules", async () => {
    setUp({ PGSSLROOTCERT: "$dir/root.crt" });
    const login = { user: "certified", sslcert: join(dir, "client.crt"), sslkey: join(dir, "client.key") };
    const output = { type: "postgres", port, dbname: "shop", sslmode: "verify-full", ...login };
    const files = { "models/m.sql": `{{ config(materialized='table') }} ${WHO}` };
    await build({ projectDir: offline(files, { ...output, host: "localhost" }) });
    expect(await viaCrivo(`${server.url}/shop`, "table dw.m")).toEqual([{ who: "certified shop tls" }]);
    await expect(build({ projectDir: offline(files, { ...output, host: "127.0.0.1" }) })).rejects.toThrow(
      "is not for",
    );
  });
});
