import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { AwsClient } from "aws4fetch";
import { freePort } from "./postgres-server.js";

/** Where `.ci/run` installs SeaweedFS. */
const WEED: string = join(homedir(), ".cache/crivo/seaweedfs/bin/weed");
const KEYS = { accessKeyId: "crivo", secretAccessKey: "only-for-loopback" };

export const hasS3Server: boolean = existsSync(WEED);

export interface S3Server {
  /** The variables that point a client at it. */
  env: Record<string, string>;
  /** Makes a bucket, or with `bucket/key` an object. */
  put(path: string, body?: string | Uint8Array<ArrayBuffer>): Promise<void>;
  stop(): Promise<void>;
}

/** Starts a throwaway SeaweedFS on loopback, which takes only signed requests. */
export async function startS3(): Promise<S3Server> {
  const dir = mkdtempSync(join(tmpdir(), "crivo-s3-"));
  const credentials = [{ accessKey: KEYS.accessKeyId, secretKey: KEYS.secretAccessKey }];
  const identities = [{ name: "crivo", credentials, actions: ["Admin", "Read", "List", "Write"] }];
  writeFileSync(join(dir, "s3.json"), JSON.stringify({ identities }));
  const names = ["s3", "master", "volume", "filer"].flatMap((part) => [`${part}.port`, `${part}.port.grpc`]);
  const free = new Set<number>();
  while (free.size < names.length) free.add(await freePort());
  const ports = [...free];
  const flags = [
    ...["-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-master.peers=none"],
    ...[
      "-s3",
      "-s3.config=s3.json",
      "-s3.port.iceberg=0",
      "-s3.localSocket=s3.sock",
      "-filer.localSocket=filer.sock",
    ],
    ...["-dir=.", "-volume.max=100", "-master.volumeSizeLimitMB=1000", "-volume.minFreeSpace=0"],
    ...names.map((name, index) => `-${name}=${ports[index]}`),
  ];
  const child = spawn(WEED, ["server", ...flags], { cwd: dir, env: { HOME: dir }, stdio: "ignore" });
  const exited = once(child, "exit");
  const endpoint = `http://127.0.0.1:${ports[0]}`;
  const client = new AwsClient({ ...KEYS, service: "s3", region: "us-east-1", retries: 0 });
  const server: S3Server = {
    env: {
      AWS_ENDPOINT_URL: endpoint,
      AWS_ENDPOINT_URL_S3: "",
      AWS_ACCESS_KEY_ID: KEYS.accessKeyId,
      AWS_SECRET_ACCESS_KEY: KEYS.secretAccessKey,
      AWS_SESSION_TOKEN: "",
    },
    async put(path, body): Promise<void> {
      const url = `${endpoint}/${path.split("/").map(encodeURIComponent).join("/")}`;
      const reply = await client.fetch(url, { method: "PUT", body });
      const text = await reply.text();
      if (!reply.ok) throw new Error(`PUT ${path}: ${reply.status} ${text}`);
    },
    async stop(): Promise<void> {
      child.kill("SIGKILL");
      await exited;
      rmSync(dir, { recursive: true, force: true });
    },
  };
  for (
    const deadline = Date.now() + 60_000;
    Date.now() < deadline && child.exitCode === null;
    await sleep(200)
  ) {
    if (
      await server.put("ready").then(
        () => true,
        () => false,
      )
    )
      return server;
  }
  await server.stop();
  throw new Error("SeaweedFS did not start.");
}
