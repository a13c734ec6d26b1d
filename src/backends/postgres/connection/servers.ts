import { randomInt } from "node:crypto";
import { existsSync } from "node:fs";
import { UsageError } from "../../../errors.js";
import type { Parameters } from "./parameters.js";

export interface Server {
  /** The name that a certificate or a line of `.pgpass` must match. */
  name: string;
  /** A host name, an IP address or the folder of a socket. */
  address: string;
  port: number;
}

/** libpq has one of these compiled in. */
const SOCKET_FOLDERS = ["/var/run/postgresql", "/tmp"];

/** The servers to try, in order. `host`, `hostaddr` and `port` are lists, and a single port serves all. */
export function serversOf({ host, hostaddr, port, load_balance_hosts }: Parameters): Server[] {
  const [names = [], addresses = [], ports = []] = [host, hostaddr, port].map((list) => list?.split(","));
  const count = addresses.length || names.length || 1;
  if ((host && names.length !== count) || (ports.length > 1 && ports.length !== count))
    throw new UsageError(
      "The lists of hosts and ports differ in length. Give one port, or one for each host.",
    );
  const servers: Server[] = [];
  for (let index = 0; index < count; index++) {
    const port = portOf(ports[ports.length > 1 ? index : 0] || "5432");
    const address = addresses[index] || names[index] || localAddress(port);
    const name = SOCKET_FOLDERS.includes(address) ? "localhost" : names[index] || address;
    servers.splice(load_balance_hosts === "random" ? randomInt(index + 1) : index, 0, {
      name,
      address,
      port,
    });
  }
  return servers;
}

export function socketPath({ address, port }: Omit<Server, "name">): string | undefined {
  return address.startsWith("/") ? `${address}/.s.PGSQL.${port}` : undefined;
}

function localAddress(port: number): string {
  return SOCKET_FOLDERS.find((address) => existsSync(socketPath({ address, port }) ?? "")) ?? "localhost";
}

/** The text is not quoted back: it is part of the password when that holds a bare "/". */
function portOf(text: string): number {
  if (/^\s*\d+\s*$/.test(text) && Number(text) >= 1 && Number(text) <= 65_535) return Number(text);
  throw new UsageError('The port must be a number from 1 to 65535. In a password, write "/" as %2F.');
}
