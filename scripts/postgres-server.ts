import { execFileSync } from "node:child_process";
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";

export interface PostgresServer {
  /** The address of the server, without a database. */
  url: string;
  stop(): void;
}

const DEBIAN_VERSIONS = "/usr/lib/postgresql";

function findPrograms(): string | undefined {
  const versions = existsSync(DEBIAN_VERSIONS) ? readdirSync(DEBIAN_VERSIONS).sort().reverse() : [];
  const folders = [
    ...(process.env.PATH ?? "").split(delimiter),
    ...versions.map((version) => join(DEBIAN_VERSIONS, version, "bin")),
  ];
  return folders.find((folder) => existsSync(join(folder, "initdb")) && existsSync(join(folder, "pg_ctl")));
}

export async function freePort(): Promise<number> {
  const server = createServer();
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  const { port } = server.address() as AddressInfo;
  await new Promise((resolve) => server.close(resolve));
  return port;
}

/** Starts a throwaway PostgreSQL on loopback, or returns nothing where its programs are not installed. */
export async function startPostgres(settings: readonly string[] = []): Promise<PostgresServer | undefined> {
  const programs = findPrograms();
  if (!programs) return undefined;
  const dir = mkdtempSync(join(tmpdir(), "crivo-postgres-"));
  // PostgreSQL refuses to run as root.
  const user = process.getuid?.() === 0 ? { uid: 65534, gid: 65534 } : undefined;
  if (user) chownSync(dir, user.uid, user.gid);
  const run = (program: string, ...args: string[]): unknown =>
    execFileSync(join(programs, program), ["-D", join(dir, "data"), ...args], {
      ...user,
      cwd: dir,
      stdio: "pipe",
    });
  const port = await freePort();
  const options = [`port=${port}`, "listen_addresses=127.0.0.1", "unix_socket_directories=''", ...settings];
  run("initdb", "--username=postgres", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync");
  run(
    "pg_ctl",
    "start",
    "--wait",
    "--log",
    join(dir, "log"),
    "-o",
    options.map((option) => `-c ${option}`).join(" "),
  );
  return {
    url: `postgres://postgres@127.0.0.1:${port}`,
    stop(): void {
      run("pg_ctl", "stop", "--mode=immediate");
      rmSync(dir, { recursive: true, force: true });
    },
  };
}
