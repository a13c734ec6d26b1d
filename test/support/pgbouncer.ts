import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { chmodSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { freePort } from "../../scripts/postgres-server.js";
import { hasPostgres } from "./destinations.js";

const env = { PATH: `${process.env.PATH}${delimiter}/usr/sbin` };

export const hasPgbouncer =
  hasPostgres && (Boolean(process.env.CI) || spawnSync("pgbouncer", ["--version"], { env }).status === 0);

/** Starts pgbouncer in transaction mode before one database, with `size` server connections. */
export async function startPgbouncer(database: string, size: number) {
  const { hostname, port, pathname } = new URL(database);
  const dir = mkdtempSync(join(tmpdir(), "crivo-pgbouncer-"));
  chmodSync(dir, 0o755);
  const ownPort = await freePort();
  const settings = [
    "[databases]",
    `${pathname.slice(1)} = host=${hostname} port=${port} user=postgres`,
    "[pgbouncer]",
    "listen_addr = 127.0.0.1",
    `listen_port = ${ownPort}`,
    "unix_socket_dir =",
    "auth_type = any",
    "pool_mode = transaction",
    "server_round_robin = 1",
    `default_pool_size = ${size}`,
  ];
  writeFileSync(join(dir, "pgbouncer.ini"), `${settings.join("\n")}\n`);
  // pgbouncer refuses to run as root.
  const user = process.getuid?.() === 0 ? { uid: 65534, gid: 65534 } : {};
  const child = spawn("pgbouncer", ["pgbouncer.ini"], { ...user, env, cwd: dir });
  await new Promise((resolve, reject) => {
    child.on("error", reject).on("exit", () => reject(new Error("pgbouncer did not start.")));
    createInterface(child.stderr).on("line", (line) => line.includes("process up") && resolve(line));
  });
  return {
    url: `postgres://postgres@127.0.0.1:${ownPort}${pathname}`,
    async stop() {
      child.kill("SIGKILL");
      await once(child, "exit");
      rmSync(dir, { recursive: true });
    },
  };
}
