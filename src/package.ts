import { createRequire } from "node:module";
import { dirname, join } from "node:path";

// The package finds itself by name, which works alike from the source and from the bundle.
const require: NodeJS.Require = createRequire(import.meta.url);

export const VERSION: string = require("crivo/package.json").version;

export const PACKAGE_DIR: string = dirname(require.resolve("crivo/package.json"));

export const PACKS_DIR: string = join(PACKAGE_DIR, "packs");
