import { createReadStream, createWriteStream, existsSync } from "node:fs";
import { readdir, stat } from "node:fs/promises";
import { isAbsolute, join, sep } from "node:path";
import { pipeline } from "node:stream/promises";
import { backendOf, hasOwnExecutor } from "../../backends/index.js";
import type { Executor, SourceTable } from "../../database/executor.js";
import type { TypedField } from "../../database/table-export.js";
import { codeOf, UsageError } from "../../errors.js";
import { untilAborted } from "../../options.js";
import type { Workspace } from "../../runtime/workspace.js";
import { withoutSecrets } from "../../text.js";
import type { Layout } from "../header.js";
import { chunksOf, type InputData, isData } from "./data.js";
import { type LeftOut, leftOutNotices, sortMatches } from "./left-out.js";
import { jsonLines } from "./objects.js";
import { copyTable } from "./table-copy.js";

/** A file that is fetched only when it is about to be read, and not at all when its identity was loaded before. */
export interface InputFile {
  /** How messages, the quarantine and the manifest name it. */
  name: string;
  /** Stands for the content, which is then not hashed. */
  identity?: string;
  /** For a table: its columns that are not text, to which no decimal mark or date format applies. */
  typedFields?: readonly TypedField[];
  /** Called before any file of the run is opened, on those that will be. */
  expect?(): void;
  path(): Promise<string>;
  /** What its folder or glob also held, and is not read. */
  leftOut?: readonly LeftOut[];
}

export interface InputTable extends InputFile {
  address: string;
  table: SourceTable;
}

/** A path, glob, URL or `DEST#TABLE`; a file's bytes; or records as objects. */
export type Input = string | InputFile | InputData | Iterable<object> | AsyncIterable<object>;

/** One input or several. An array that holds anything but paths and files is itself the records. */
export type Inputs = Input | readonly (string | InputFile | InputData)[];

function isFile(input: unknown): input is InputFile {
  return typeof (input as InputFile | null)?.path === "function";
}

/** An input that matches no file is an error, unless `onNoMatch` takes the news. */
export async function resolveInputs(
  inputs: Inputs,
  layout: Layout,
  workspace: Workspace,
  executor: Executor,
  onNoMatch: (notice: string) => void = refuseNoMatch,
): Promise<InputFile[]> {
  if (isFile(inputs)) return [inputs];
  if (isData(inputs)) return [await received(inputs, workspace)];
  if (typeof inputs === "string") return resolvePath(inputs, workspace, executor, onNoMatch);
  if (
    Array.isArray(inputs) &&
    inputs.length > 0 &&
    inputs.every((input) => typeof input === "string" || isFile(input) || isData(input))
  ) {
    return (
      await Promise.all(inputs.map((input) => resolveInputs(input, layout, workspace, executor, onNoMatch)))
    ).flat();
  }
  return [
    saved("objects", workspace, (path) =>
      pipeline(jsonLines(inputs as Iterable<object>, layout, workspace.options), createWriteStream(path)),
    ),
  ];
}

/** The files that a path or glob names, in order; a folder stands for the files in it. */
export async function matchFiles(pattern: string): Promise<{ paths: string[]; leftOut: LeftOut[] }> {
  const found = await stat(pattern).catch((error) => {
    if (codeOf(error) === "EACCES") throw error;
  });
  if (found && !found.isDirectory()) return { paths: [pattern], leftOut: [] };
  const { glob, escapePath } = await import("tinyglobby");
  const slashed = withSlashes(pattern);
  const matches = await glob(found ? `${escapePath(slashed)}/*` : slashed, {
    absolute: isAbsolute(pattern),
    expandDirectories: false,
    onlyFiles: false,
    dot: true,
  });
  const { paths, leftOut } = sortMatches(matches, slashed);
  if (found) leftOut.push(...(await linkedFolders(pattern)));
  return { paths, leftOut };
}

/** A glob takes a backslash as an escape, where Windows takes it as the separator. */
export function withSlashes(path: string, separator: string = sep): string {
  return path.replaceAll(separator, "/");
}

/** A glob follows links to folders, but does not list them. */
async function linkedFolders(folder: string): Promise<LeftOut[]> {
  const linked: LeftOut[] = [];
  for (const entry of await readdir(folder, { withFileTypes: true })) {
    const name = join(folder, entry.name, "/");
    if (entry.isSymbolicLink() && existsSync(name)) linked.push({ kind: "folder", name });
  }
  return linked;
}

async function resolvePath(
  input: string,
  workspace: Workspace,
  executor: Executor,
  onNoMatch: (notice: string) => void,
): Promise<InputFile[]> {
  if (hasOwnExecutor(input)) return [await resolveTable(input, executor)];
  if (/^https?:\/\//i.test(input)) {
    const { download } = await import("../../http/download.js");
    return [saved(withoutSecrets(input), workspace, (path) => download(input, path, workspace.options))];
  }
  if (/^s3:\/\//i.test(input)) {
    const { files, leftOut } = await (await import("./s3/s3.js")).matchObjects(input, workspace);
    if (files.length === 0) onNoMatch(noMatch(input, leftOut));
    return files.map((file) => ({ ...file, leftOut }));
  }
  const { paths, leftOut } = backendOf(input).isLocal ? await matchFiles(input) : { paths: [], leftOut: [] };
  if (paths.length === 0) {
    const table = await copyTable(input, workspace);
    if (table) return [table];
    onNoMatch(noMatch(withoutSecrets(input), leftOut));
  }
  return Promise.all(
    paths.map(async (name) => {
      if ((await stat(name)).isFile()) return { name, path: async () => name, leftOut };
      // A pipe, such as /dev/stdin, can be read only once.
      return saved(name, workspace, (path) => pipeline(openPipe(name), createWriteStream(path)));
    }),
  );
}

function noMatch(input: string, leftOut: readonly LeftOut[]): string {
  return [`No file matches ${input}.`, ...leftOutNotices([{ leftOut }])].join(" ");
}

function refuseNoMatch(notice: string): never {
  throw new UsageError(`${notice} Check the path.`);
}

/** Node gives a child a socket as its standard input, and that cannot be opened by name. */
function openPipe(name: string): NodeJS.ReadableStream {
  return /^\/dev\/(stdin|fd\/0)$/.test(name) ? process.stdin : createReadStream(name);
}

/** Saves the data at once, so that no lock on the destination waits for a slow sender. */
async function received(input: InputData, workspace: Workspace): Promise<InputFile> {
  const { signal } = workspace.options;
  const file = saved(input.name, workspace, (path) =>
    pipeline(chunksOf(input), createWriteStream(path), { signal }),
  );
  await file.path();
  return file;
}

async function resolveTable(address: string, executor: Executor): Promise<InputTable> {
  const name = withoutSecrets(address);
  const table = await executor.openTable(address);
  const path = (): Promise<string> => Promise.reject(new UsageError(`${name} is a table, not a file.`));
  return { name, identity: table.fingerprint, address, table, path };
}

function saved(
  name: string,
  { scratch, options }: Workspace,
  save: (path: string) => Promise<void>,
): InputFile {
  const path = scratch.path("input");
  let saving: Promise<string> | undefined;
  return { name, path: () => (saving ??= untilAborted(save(path), options).then(() => path)) };
}
