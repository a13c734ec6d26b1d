import { readdirSync } from "node:fs";

// `npm run bench -- NAME [flags]` runs NAME.bench.ts, which reads its own flags.
const names: string[] = readdirSync(import.meta.dirname).flatMap(
  (file) => /^(.+)\.bench\.ts$/.exec(file)?.[1] ?? [],
);
const name: string = process.argv[2]?.match(/^\w/) ? (process.argv.splice(2, 1)[0] as string) : "gate";
if (!names.includes(name)) throw new Error(`Choose a benchmark: ${names.join(", ")}.`);
await import(`./${name}.bench.js`);
