import { execFileSync, spawn } from "node:child_process";
import * as fs from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { freePort } from "./postgres-server.js";

/** A throwaway Trino on loopback: a coordinator, a worker, and the catalogs `iceberg` and `hive`. */
export interface TrinoCluster {
  /** Holds its settings, logs and data. */
  dir: string;
  /** The address of the coordinator, without a catalog. */
  url: string;
  home: string;
}

type NodeName = "coordinator" | "worker";

const NODES: NodeName[] = ["coordinator", "worker"];
const CONDA_PREFIX = join(homedir(), ".cache", "crivo", "trino");
const CONDA_HOME = join(CONDA_PREFIX, "opt", "trino-server");

const JVM_FLAGS = [
  "-Xmx3G",
  "-XX:+UseG1GC",
  "-XX:+ExitOnOutOfMemoryError",
  "-Djdk.attach.allowAttachSelf=true",
  "-Djava.net.preferIPv4Stack=true",
  "-Duser.timezone=UTC",
  "-Dfile.encoding=UTF-8",
];

/** The installation that `TRINO_HOME` names, or the one that `installTrino` made. */
export function findTrino(): string | undefined {
  return process.env.TRINO_HOME ?? (fs.existsSync(CONDA_HOME) ? CONDA_HOME : undefined);
}

export function installTrino(): void {
  if (findTrino()) return;
  execFileSync("micromamba", ["create", "-qy", "-p", CONDA_PREFIX, "-c", "conda-forge", "trino-server=434"], {
    // A shell evaluates this script's own output.
    stdio: ["ignore", process.stderr, process.stderr],
  });
}

export function clusterIn(dir: string): TrinoCluster {
  return JSON.parse(fs.readFileSync(join(dir, "cluster.json"), "utf8"));
}

function writeProperties(path: string, properties: Record<string, string | number | boolean>): void {
  const lines = Object.entries(properties).map(([key, value]) => `${key}=${value}\n`);
  fs.writeFileSync(path, lines.join(""));
}

export async function startTrino(home: string): Promise<TrinoCluster> {
  const dir = fs.mkdtempSync(join(tmpdir(), "crivo-trino-"));
  const port = await freePort();
  const cluster = { dir, home, url: `trino://crivo@127.0.0.1:${port}` };
  fs.writeFileSync(join(dir, "cluster.json"), JSON.stringify(cluster));
  for (const folder of ["plugin", "etc/catalog"]) fs.mkdirSync(join(dir, folder), { recursive: true });
  const catalogs = {
    hive: { "hive.metastore": "file", "hive.security": "allow-all" },
    iceberg: { "iceberg.catalog.type": "TESTING_FILE_METASTORE" },
  };
  for (const [name, properties] of Object.entries(catalogs)) {
    // The other forty plugins would only slow the start.
    fs.symlinkSync(join(home, "plugin", name), join(dir, "plugin", name));
    writeProperties(join(dir, "etc/catalog", `${name}.properties`), {
      "connector.name": name,
      "hive.metastore.catalog.dir": `file://${join(dir, name)}`,
      ...properties,
    });
  }
  for (const node of NODES) {
    writeProperties(join(dir, `${node}.properties`), {
      coordinator: node === "coordinator",
      "http-server.http.port": node === "coordinator" ? port : 0,
      "http-server.log.enabled": false,
      "discovery.uri": `http://127.0.0.1:${port}`,
      "node.environment": "crivo",
      "node.id": node,
      "node.bind-ip": "127.0.0.1",
      "node.internal-address": "127.0.0.1",
      "node.external-address": "127.0.0.1",
      "plugin.dir": join(dir, "plugin"),
      "query.max-memory-per-node": "1800MB",
      // By default a query waits five minutes for a lost worker.
      "query.remote-task.max-error-duration": "20s",
    });
    startNode(cluster, node);
  }
  await awaitNodes(cluster).catch((error) => {
    for (const node of NODES) killNode(cluster, node);
    throw error;
  });
  return cluster;
}

export function startNode({ dir, home }: TrinoCluster, node: NodeName): void {
  // conda-forge's build brings its own Java.
  const java = [join(home, "../../bin/java")].find(fs.existsSync) ?? "java";
  const log = fs.openSync(join(dir, `${node}.log`), "a");
  const main = [`-Dconfig=${node}.properties`, "-cp", join(home, "lib/*"), "io.trino.server.TrinoServer"];
  const child = spawn(java, [...JVM_FLAGS, ...main], { cwd: dir, stdio: ["ignore", log, log] });
  child.unref();
  fs.writeFileSync(join(dir, `${node}.pid`), String(child.pid));
}

export function killNode({ dir }: TrinoCluster, node: NodeName): void {
  const pidFile = join(dir, `${node}.pid`);
  try {
    process.kill(Number(fs.readFileSync(pidFile, "utf8")), "SIGKILL");
    fs.rmSync(pidFile);
  } catch {
    // It has ended already.
  }
}

/** The worker joins some time after both have logged their start. */
async function awaitNodes({ dir, url }: TrinoCluster): Promise<void> {
  const { TrinoEngine } = await import("../src/backends/trino/engine.js");
  const { parseTrinoAddress } = await import("../src/backends/trino/address.js");
  const { sql } = await import("../src/sql/sql.js");
  const engine = new TrinoEngine(parseTrinoAddress(`${url}/system/runtime`, "schema", {}));
  for (const deadline = Date.now() + 600_000; Date.now() < deadline; await sleep(1000)) {
    const active = await engine.query(sql`select 1 from nodes where state = 'active'`).catch(() => undefined);
    if (active?.rows.length === NODES.length) return;
  }
  throw new Error(`Trino did not start. See the logs in ${dir}.`);
}

export function stopTrino(cluster: TrinoCluster): void {
  for (const node of NODES) killNode(cluster, node);
  fs.rmSync(cluster.dir, { recursive: true, force: true, maxRetries: 5 });
}
