import { ZIP_SIGNATURE } from "../inputs/unpack.js";
import * as csv from "./csv/csv.js";
import * as fixed from "./fixed/fixed.js";
import type { FormatInput, Reader } from "./format.js";
import * as json from "./json/json.js";
import * as parquet from "./parquet/parquet.js";

export interface Format {
  name: string;
  /** Its rows are lines of text, which `only_rows` can pick. */
  hasLines?: boolean;
  matches(input: FormatInput): boolean | Promise<boolean>;
  reader(): Reader | Promise<Reader>;
}

const PARQUET_SIGNATURE = /^5041523115|^50415231$/;

/** Every format that crivo reads. The first that matches an input reads it. */
const FORMATS: readonly Format[] = [
  {
    name: "parquet",
    matches: ({ signature }) => PARQUET_SIGNATURE.test(signature),
    reader: () => ({ read: parquet.read, sniff: parquet.sniff }),
  },
  // A workbook is the only zip that `unpack` leaves whole. Its libraries are slow to load, so they load on demand.
  {
    name: "xlsx",
    matches: ({ signature }) => ZIP_SIGNATURE.test(signature),
    reader: () => import("./xlsx/xlsx.js"),
  },
  { name: "json", matches: json.isJson, reader: () => ({ read: json.read, sniff: json.sniff }) },
  {
    name: "fixed",
    hasLines: true,
    matches: fixed.isFixedWidth,
    reader: () => ({ read: fixed.read, sniff: fixed.sniff }),
  },
  { name: "csv", hasLines: true, matches: () => true, reader: () => ({ read: csv.read, sniff: csv.sniff }) },
];

export async function formatOf(input: FormatInput): Promise<Format> {
  for (const format of FORMATS) if (await format.matches(input)) return format;
  throw new Error(`No format matches ${input.name}.`);
}

/** Whether an input that starts so is read as a stream of text, which any thread can do. */
export function isText(signature: string): boolean {
  return !PARQUET_SIGNATURE.test(signature) && !ZIP_SIGNATURE.test(signature);
}
