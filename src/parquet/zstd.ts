import { createRequire } from "node:module";
import type { Encoder } from "@toondepauw/node-zstd";

/** Windows on Arm is the one system that DuckDB has a build for and the compressor has none. */
export const HAS_ZSTD: boolean = process.platform !== "win32" || process.arch !== "arm64";

// An `import` would have Node scan the package's source for its exports, which takes longer than the rest of a thread's start.
const require: NodeJS.Require = createRequire(import.meta.url);

let encoder: Encoder | undefined;

/** At level 1, as DuckDB's writer does for crivo. */
export function compress(bytes: Buffer): Buffer {
  encoder ??= new (require("@toondepauw/node-zstd").Encoder)(1) as Encoder;
  return encoder.encodeSync(bytes);
}
