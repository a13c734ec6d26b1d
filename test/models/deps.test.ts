import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { packTar } from "modern-tar";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { compile, deps } from "../../src/index.js";
import { compareVersions, satisfies } from "../../src/models/deps/versions.js";
import { crivo } from "../support/cli.js";
import { folder } from "../support/files.js";
import { offline } from "./support.js";

const served = new Map();
const hub = createServer(({ url }, reply) =>
  reply.writeHead(served.has(url) ? 200 : 404).end(served.get(url)),
);
let base = "";

const filesOf = (name, version) => ({
  "dbt_project.yml": `name: ${name}`,
  "macros/v.sql": `{% macro version() %}${version}{% endmacro %}`,
});

async function serveTarball(path, files, headers = []) {
  const entries = Object.entries(files).map(([name, body]) => ({
    header: { name: `top/${name}`, size: body.length },
    body,
  }));
  served.set(
    path,
    gzipSync(await packTar([...headers.map((header) => ({ header: { size: 0, ...header } })), ...entries])),
  );
  return base + path;
}

async function publish(name, releases) {
  const versions = {};
  for (const [version, rest] of Object.entries(releases)) {
    const tarball = await serveTarball(`/${name}-${version}.tar.gz`, filesOf(name, version));
    versions[version] = { name, version, packages: [], downloads: { tarball }, ...rest };
  }
  served.set(`/api/v1/acme/${name}.json`, JSON.stringify({ name, versions }));
}

const git = (cwd, ...args) =>
  execFileSync("git", ["-c", "user.name=t", "-c", "user.email=t@example.com", ...args], {
    cwd,
    encoding: "utf8",
  }).trim();

function commitAll(dir) {
  git(dir, "init", "-q", "-b", "main");
  git(dir, "add", "-A");
  git(dir, "commit", "-qm", "files");
  return git(dir, "rev-parse", "HEAD");
}

const asking = (packages, files = {}) => offline({ "packages.yml": JSON.stringify({ packages }), ...files });
const installed = (dir, name) =>
  /%}(.*){%/.exec(readFileSync(join(dir, "dbt_packages", name, "macros/v.sql"), "utf8"))[1];

beforeAll(async () => {
  await new Promise((done) => hub.listen(0, "127.0.0.1", done));
  base = `http://127.0.0.1:${hub.address().port}`;
  vi.stubEnv("DBT_PACKAGE_HUB_URL", `${base}/`);
  vi.stubEnv("NO_PROXY", "127.0.0.1");
  await publish("utils", {
    "1.2.0": {},
    "1.9.0": {},
    "1.10.0": {},
    "1.11.0-b1": {},
    "2.0.0": { require_dbt_version: [">=9.0.0"] },
  });
  await publish("dates", {
    "0.5.0": { packages: [{ package: "acme/utils", version: [">=1.0.0", "<1.10.0"] }] },
  });
});
afterAll(() => {
  hub.close();
  vi.unstubAllEnvs();
});

test("the command installs what a package needs too, and writes the lock file that dbt writes", async () => {
  const projectDir = asking(
    [
      { package: "acme/utils", version: [">=1.0.0", "<3.0.0"] },
      { package: "acme/dates", version: "0.5.0" },
      { local: "own" },
    ],
    { "own/dbt_project.yml": "name: own", "models/m.sql": "select '{{ utils.version() }}'" },
  );
  expect(await crivo(["deps"], { cwd: projectDir })).toMatchObject({
    code: 0,
    stdout: "Installed utils 1.9.0\nInstalled dates 0.5.0\nInstalled own\nWrote package-lock.yml\n",
  });
  // As dbt-core 1.11.7 wrote it for these packages.
  expect(readFileSync(join(projectDir, "package-lock.yml"), "utf8")).toBe(`packages:
  - name: utils
    package: acme/utils
    version: 1.9.0
  - name: dates
    package: acme/dates
    version: 0.5.0
  - local: own
    name: own
sha1_hash: cda25426dc49f5f80aa7a6a9c93f86de66266781
`);
  expect((await compile({ projectDir })).results[0].compiledCode).toBe("select '1.9.0'");
});

test("the lock file holds until packages.yml changes or an upgrade is asked for", async () => {
  await publish("moving", { "1.0.0": {} });
  const projectDir = asking([{ package: "acme/moving", version: ">=1.0.0" }]);
  await deps({ projectDir, lock: true });
  expect(readdirSync(join(projectDir, "dbt_packages"))).toEqual([]);
  await publish("moving", { "1.0.0": {}, "1.1.0": {} });
  expect(await deps({ projectDir })).toMatchObject({ lockChanged: false });
  expect(installed(projectDir, "moving")).toBe("1.0.0");
  await deps({ projectDir, upgrade: true });
  expect(installed(projectDir, "moving")).toBe("1.1.0");
  writeFileSync(join(projectDir, "packages.yml"), "packages: [{ package: acme/utils, version: 1.2.0 }]");
  await deps({ projectDir });
  expect(readdirSync(join(projectDir, "dbt_packages"))).toEqual(["utils"]);
  writeFileSync(join(projectDir, "packages.yml"), "packages: [{ package: acme/absent, version: 1.2.0 }]");
  await expect(deps({ projectDir })).rejects.toThrow(
    "packages.yml: the hub has no package acme/absent. Check the name.",
  );
  expect(installed(projectDir, "utils")).toBe("1.2.0");
});

test.each([
  [{ version: ">=1.0.0" }, {}, "1.10.0"],
  [{ version: ">=1.0.0", install_prerelease: true }, {}, "1.11.0-b1"],
  [{ version: "<1.11.0", install_prerelease: true }, {}, "1.10.0"],
  [{ version: ">=1.0.0" }, { versionCheck: false }, "2.0.0"],
])("%j with %j chooses %s", async (entry, options, version) => {
  const projectDir = asking([{ package: "acme/utils", ...entry }]);
  expect((await deps({ projectDir, lock: true, ...options })).packages).toMatchObject([{ version }]);
});

test("versions order by their numbers, and a condition agrees with the order", () => {
  const numbers = fc.tuple(fc.nat(12), fc.nat(12), fc.nat(12));
  const rank = ([major, minor, patch]) => major * 1e4 + minor * 100 + patch;
  const property = fc.property(numbers, numbers, (a, b) => {
    expect(Math.sign(compareVersions(a.join("."), b.join(".")))).toBe(Math.sign(rank(a) - rank(b)));
    expect(satisfies(a.join("."), `>=${b.join(".")}`)).toBe(rank(a) >= rank(b));
    expect(satisfies(a.join("."), `<${b.join(".")}`)).toBe(rank(a) < rank(b));
  });
  fc.assert(property, { seed: 1 });
});

test("a git package is taken at a tag, a commit or a branch, and its secret stays out of the lock file", async () => {
  const repo = folder({
    "pkg/dbt_project.yml": "name: tools",
    "pkg/macros/v.sql": filesOf("tools", "old")["macros/v.sql"],
  });
  symlinkSync(join(folder({ secret: "" }), "secret"), join(repo, "pkg/out.sql"));
  const first = commitAll(repo);
  git(repo, "tag", "-am", "one", "v1");
  writeFileSync(join(repo, "pkg/macros/v.sql"), filesOf("tools", "new")["macros/v.sql"]);
  git(repo, "commit", "-qam", "later");
  vi.stubEnv("DBT_ENV_SECRET_REPO", repo);
  const address = "{{ env_var('DBT_ENV_SECRET_REPO') }}";
  for (const revision of ["v1", first.slice(0, 8)]) {
    const projectDir = asking([{ git: address, revision, subdirectory: "pkg" }]);
    await deps({ projectDir });
    expect((await deps({ projectDir })).packages).toEqual([
      { name: "tools", git: address, revision: first, subdirectory: "pkg" },
    ]);
    expect(installed(projectDir, "tools")).toBe("old");
    expect(readdirSync(join(projectDir, "dbt_packages/tools"))).toEqual(["dbt_project.yml", "macros"]);
  }
  const [projectDir, events] = [asking([{ git: address, subdirectory: "pkg" }]), []];
  await deps({ projectDir, onEvent: (event) => events.push(event) });
  expect([installed(projectDir, "tools"), events]).toMatchObject([
    "new",
    [{ message: expect.stringContaining("is not pinned") }],
  ]);
  await expect(deps({ projectDir: asking([{ git: repo, revision: "v9" }]) })).rejects.toThrow(
    /^Cannot get v9 of \*+: there is no such revision/,
  );
  await expect(
    deps({ projectDir: asking([{ git: repo, revision: "v1", subdirectory: ".." }]) }),
  ).rejects.toThrow('has no folder ".."');
});

test("a tarball's paths and links stay in its folder", async () => {
  const outside = folder({ "secret.sql": "" });
  const tarball = await serveTarball("/links.tar.gz", { ...filesOf("tools", "t"), "door/written.sql": "x" }, [
    { name: "top/door", type: "symlink", linkname: outside },
    { name: "top/read.sql", type: "symlink", linkname: join(outside, "secret.sql") },
    { name: "top/hard.sql", type: "link", linkname: join(outside, "secret.sql") },
    { name: "top/same.sql", type: "symlink", linkname: "macros/v.sql" },
  ]);
  const projectDir = asking([{ tarball, name: "tools" }]);
  await deps({ projectDir });
  expect(readdirSync(outside)).toEqual(["secret.sql"]);
  expect(
    ["read.sql", "hard.sql", "same.sql"].filter((name) =>
      existsSync(join(projectDir, "dbt_packages/tools", name)),
    ),
  ).toEqual(["same.sql"]);

  const climbing = asking([
    { tarball: await serveTarball("/up.tar.gz", { "../../../../up.sql": "x" }), name: "up" },
  ]);
  await expect(deps({ projectDir: climbing })).rejects.toThrow(/^Cannot unpack .*points outside/);
  expect(existsSync(join(climbing, "up.sql"))).toBe(false);
  await expect(deps({ projectDir: asking([{ tarball, name: "../models" }]) })).rejects.toThrow(
    "cannot name a folder",
  );
});

test.each([
  [[{ git: "--version", revision: "v1" }], '"--version" is not a git address.'],
  [[{ git: "repo", revision: "--all" }], '"--all" is not a branch, tag or commit.'],
  [[{ package: "acme/utils" }], 'packages.yml: a "package" entry needs a "version".'],
  [[{ package: "acme/utils", version: "1.2" }], '"1.2" is not a version.'],
  [[{ git: "repo", version: "1.2.0" }], 'packages.yml: a "git" entry has no "version".'],
  [[{ local: "." }], "Two projects are named shop."],
  [
    [
      { package: "acme/utils", version: "1.10.0" },
      { package: "acme/dates", version: "0.5.0" },
    ],
    "No usable version of acme/utils meets 1.10.0 (packages.yml) and >=1.0.0, <1.10.0 (acme/dates 0.5.0).",
  ],
])("%j is refused", async (packages, message) => {
  await expect(deps({ projectDir: asking(packages) })).rejects.toThrow(message);
});

test("no install path lets deps delete the project", async () => {
  const projectDir = asking([{ local: "own" }], { "dbt_project.yml": "packages-install-path: ." });
  await expect(deps({ projectDir })).rejects.toThrow('"packages-install-path" holds the project itself');
});
