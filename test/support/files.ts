import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

/** A fresh folder with these files. It is removed when the test run ends. */
export function folder(files: Record<string, string | Uint8Array> = {}) {
  const dir = mkdtempSync(join(process.env.CRIVO_TEST_ROOT as string, "case-"));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    writeFileSync(join(dir, name), content);
  }
  return dir;
}

export function file(name: string, content: string | Uint8Array) {
  return join(folder({ [name]: content }), name);
}
