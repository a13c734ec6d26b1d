import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { expect, test } from "vitest";
import { writeZip } from "../../src/demo/zip-writer.js";
import { Expansion } from "../../src/read/inputs/expansion.js";
import { gunzip } from "../../src/read/inputs/gzip.js";
import { zipMembers } from "../../src/read/inputs/zip.js";
import { file, folder } from "../support/files.js";
import { sift } from "../support/gate.js";

const columns = { k: { type: "integer" }, v: { type: "text" } };

async function gunzipped(bytes) {
  const chunks = [];
  for await (const chunk of gunzip(file("in.gz", bytes), "in.gz", new Expansion("in.gz", bytes.length)))
    chunks.push(chunk);
  return Buffer.concat(chunks);
}

test("a gzip gives all its members, whatever zeros pad them", async () => {
  const member = fc.tuple(fc.uint8Array({ maxLength: 50 }), fc.nat(600));
  await fc.assert(
    fc.asyncProperty(fc.array(member, { minLength: 1, maxLength: 5 }), async (members) => {
      const packed = Buffer.concat(
        members.flatMap(([bytes, zeros]) => [gzipSync(bytes), Buffer.alloc(zeros)]),
      );
      expect(await gunzipped(packed)).toEqual(Buffer.concat(members.map(([bytes]) => bytes)));
    }),
    { seed: 15, numRuns: 30 },
  );
});

test.each([-1, 0, 1, 1 << 20])("a member that starts %i bytes after a read's end is kept", async (offset) => {
  const [first, second] = [randomBytes(500_000), randomBytes(1_500_000)];
  const packed = gzipSync(first, { level: 0 });
  const zeros = Buffer.alloc((1 << 20) + offset - packed.length);
  const read = await gunzipped(Buffer.concat([packed, zeros, gzipSync(second, { level: 0 })]));
  expect(read.equals(Buffer.concat([first, second]))).toBe(true);
});

test("text after a gzip's padding refuses the file", async () => {
  const packed = Buffer.concat([gzipSync("k,v\n1,a\n"), Buffer.alloc(9), Buffer.from("2,b\n")]);
  await expect(gunzipped(packed)).rejects.toThrow("in.gz: the gzip is cut short or damaged");
});

function tar(...flags) {
  const dir = folder({
    "a.csv": "k,v\n1,a\n",
    [`${"long/".repeat(30)}b.csv`]: "k,v\nx,b\n",
    "README.md": "hi",
  });
  symlinkSync("a.csv", join(dir, "latest.csv"));
  return execFileSync("tar", ["-c", ...flags, "."], { cwd: dir });
}

test.each([["--format=gnu"], ["--format=pax", "-z"]])(
  "a tar's files load, and the rest is named: %s",
  async (...flags) => {
    const { good, bad, table } = await sift(tar(...flags), columns, {}, "in.tgz");
    expect(good).toEqual([{ k: 1, v: "a" }]);
    expect(bad).toMatchObject([
      { dq_source: expect.stringMatching(/in\.tgz\/long\/.*\/b\.csv$/), dq_line: 2 },
    ]);
    expect(table.notices.join()).toMatch(/documents.*README\.md.*links in a tar.*latest\.csv/);
  },
);

test("a tar that is cut short is refused", async () => {
  const { error } = await sift(gzipSync(tar().subarray(0, 1100)), columns, {}, "in.tgz");
  expect(error).toContain("in.tgz: the tar is cut short or damaged");
});

test("a Deflate64 zip loads, unless it is damaged", async () => {
  // Written by 7-Zip.
  const zip = readFileSync(join(import.meta.dirname, "fixtures/deflate64.zip"));
  expect((await sift(zip, columns)).good).toEqual([1, 2, 3].map((k) => ({ k, v: "x".repeat(40_000) })));
  zip[100] ^= 0xff;
  expect((await sift(zip, columns)).error).toContain("the zip is cut short or damaged");
});

test.each([64, 1000, 1 << 20])("a slow reader can keep a zip's chunks of %i bytes", async (chunkBytes) => {
  const runs = Array.from({ length: 4 }, () => [
    randomBytes(2 * chunkBytes),
    Buffer.alloc(3 * chunkBytes),
  ]).flat();
  const path = join(folder(), "in.zip");
  await writeZip(path, "a", runs);
  const [member] = await zipMembers(path, "in.zip");
  const chunks = [];
  for await (const chunk of member.chunks(chunkBytes)) chunks.push(await sleep(2, chunk));
  expect(Buffer.concat(chunks).equals(Buffer.concat(runs))).toBe(true);
});
