import { createHash } from "node:crypto";
import { type FileFormat, isWhole, type PartKey } from "../../database/catalog.js";
import type { TableName } from "../../sql/column-type.js";

export function fileOf({ schema, name }: TableName, part: PartKey, format: FileFormat): string {
  const steps = [schema ?? [], name].flat().map(safeName);
  if (isWhole(part)) return `${steps.join("/")}.${format}`;
  const label = Object.values(part).join("-");
  // A digest keeps apart the labels that a file system would not: too long, or alike but for letter case.
  const digest = createHash("sha256").update(JSON.stringify(part)).digest("hex").slice(0, 8);
  const isPlain = Object.keys(part).length === 1 && /^[a-z0-9][a-z0-9_-]{0,80}$/.test(label);
  return `${steps.join("/")}/${isPlain ? label : `${label.replace(/[^\w-]/g, "_").slice(0, 60)}.${digest}`}.${format}`;
}

/** A name as one step of a path, whatever it holds. */
export function safeName(name: string): string {
  return name.replace(/[^\p{L}\p{N}_ -]/gu, (mark) =>
    Buffer.from(mark).toString("hex").toUpperCase().replace(/../g, "%$&"),
  );
}
