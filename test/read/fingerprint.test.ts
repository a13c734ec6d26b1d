import { expect, test } from "vitest";
import { Fingerprint } from "../../src/read/inputs/fingerprint.js";

const of = (...chunks) => Fingerprint.of(chunks.map((chunk) => Buffer.from(chunk)));

test("a fingerprint depends on every byte, and not on how they arrive", async () => {
  expect(await of("k,v\n1", ",a\n")).toBe(await of("k,v\n1,a\n"));
  expect(new Set([await of("k,v\n1,a\n"), await of("k,v\n1,b\n"), await of("k,v\n1,a\n\0")]).size).toBe(3);
});

test("fingerprints that are stored stay valid", async () => {
  // The GCM specification's first test case.
  expect(await of()).toBe("58e2fccefa7e3061367f1d57a4e7455a");
});
