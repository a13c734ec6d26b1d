import { createReadStream, createWriteStream } from "node:fs";
import { stat } from "node:fs/promises";
import { pipeline } from "node:stream/promises";
import { isClusterAddress } from "../engine/cluster.js";
import type { Workspace } from "../engine/workspace.js";
import { codeOf, UsageError } from "../errors.js";
import { withoutSecrets } from "../text.js";
import type { Layout } from "./header.js";
import { jsonLines } from "./objects.js";
import { resolveTable } from "./tables.js";

/** A file that is fetched only when its turn comes, and not at all when its identity was loaded before. */
export interface InputFile {
  /** How messages, the quarantine and the manifest name it. */
  name: string;
  /** Stands for the content, which is then not hashed. */
  identity?: string;
  /** Called before any file of the run is opened, on those that will be. */
  expect?(): void;
  path(): Promise<string>;
}

/** A path, glob or URL; or records as objects. */
export type Input = string | InputFile | Iterable<object> | AsyncIterable<object>;

/** One input or several. An array that holds anything but paths and files is itself the records. */
export type Inputs = Input | readonly (string | InputFile)[];

function isFile(input: unknown): input is InputFile {
  return typeof (input as InputFile | null)?.path === "function";
}

export async function resolveInputs(
  inputs: Inputs,
  layout: Layout,
  workspace: Workspace,
): Promise<InputFile[]> {
  if (isFile(inputs)) return [inputs];
  if (typeof inputs === "string") return resolvePath(inputs, workspace);
  if (
    Array.isArray(inputs) &&
    inputs.length > 0 &&
    inputs.every((input) => typeof input === "string" || isFile(input))
  ) {
    return (await Promise.all(inputs.map((input) => resolveInputs(input, layout, workspace)))).flat();
  }
  return [
    saved("objects", workspace, (path) =>
      pipeline(jsonLines(inputs as Iterable<object>, layout), createWriteStream(path)),
    ),
  ];
}

/** The files that a path or glob names, in order; a folder stands for the files in it. */
export async function matchFiles(pattern: string): Promise<string[]> {
  const found = await stat(pattern).catch((error) => {
    if (codeOf(error) === "EACCES") throw error;
  });
  if (found && !found.isDirectory()) return [pattern];
  const { glob, escapePath } = await import("tinyglobby");
  const paths = await glob(found ? `${escapePath(pattern)}/*` : pattern, {
    absolute: pattern.startsWith("/"),
    expandDirectories: false,
  });
  // Excel leaves ~$name.xlsx beside an open workbook.
  return paths.filter((path) => !/(^|\/)~\$[^/]*$/.test(path)).sort();
}

async function resolvePath(input: string, workspace: Workspace): Promise<InputFile[]> {
  if (isClusterAddress(input)) return [await resolveTable(input, workspace.cluster)];
  if (/^https?:\/\//i.test(input)) {
    const { download } = await import("../http/download.js");
    return [saved(withoutSecrets(input), workspace, (path) => download(input, path, workspace.options))];
  }
  const paths = await matchFiles(input);
  if (paths.length === 0) throw new UsageError(`No file matches ${withoutSecrets(input)}. Check the path.`);
  return Promise.all(
    paths.map(async (name) => {
      if ((await stat(name)).isFile()) return { name, path: async () => name };
      // A pipe, such as /dev/stdin, can be read only once.
      return saved(name, workspace, (path) => pipeline(createReadStream(name), createWriteStream(path)));
    }),
  );
}

function saved(name: string, { scratch }: Workspace, save: (path: string) => Promise<void>): InputFile {
  const path = scratch.path("input");
  let saving: Promise<string> | undefined;
  return { name, path: () => (saving ??= save(path).then(() => path)) };
}
