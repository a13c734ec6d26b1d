import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { startPostgres } from "../../scripts/postgres-server.js";
import { hasS3Server } from "../../scripts/s3-server.js";
import { hasPython } from "./python.js";

export default async function setup() {
  execFileSync(process.execPath, ["--import", "tsx", "scripts/build.ts"], { stdio: "inherit" });
  if (!hasPython) {
    if (process.env.CI) throw new Error("Python's readers are not installed, and CI skips no test.");
    console.warn(
      "Python was not found in ~/.cache/crivo/python: its tests are skipped. .ci/run installs it.",
    );
  }
  if (!hasS3Server) {
    if (process.env.CI) throw new Error("SeaweedFS is not installed, and CI skips no test.");
    console.warn(
      "SeaweedFS was not found in ~/.cache/crivo/seaweedfs: the S3 tests are skipped. .ci/run installs it.",
    );
  }
  const root = mkdtempSync(join(tmpdir(), "crivo-test-"));
  process.env.CRIVO_TEST_ROOT = root;
  const postgres = await startPostgres(["fsync=off"]);
  if (postgres) process.env.CRIVO_TEST_POSTGRES = postgres.url;
  else if (process.env.CI) throw new Error("PostgreSQL's programs are not installed, and CI skips no test.");
  else console.warn("PostgreSQL's programs (initdb, pg_ctl) were not found: its tests are skipped.");
  if (!process.env.CRIVO_TEST_TRINO) {
    if (process.env.CI) throw new Error("No Trino cluster is running, and CI skips no test.");
    console.warn("CRIVO_TEST_TRINO names no cluster: the Trino tests are skipped. See docs/trino.md.");
  }
  return () => {
    postgres?.stop();
    rmSync(root, { recursive: true, force: true });
  };
}
