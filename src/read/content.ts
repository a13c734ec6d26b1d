import type { InputIdentity } from "../database/catalog.js";
import type { Workspace } from "../runtime/workspace.js";
import { asUtf8 } from "./encoding.js";
import type { FormatInput, RowsQuery, SniffedLayout } from "./formats/format.js";
import { formatOf } from "./formats/index.js";
import { noColumns } from "./formats/sniff.js";
import { TextWindow } from "./formats/text-window.js";
import type { Layout } from "./header.js";
import { Fingerprint } from "./inputs/fingerprint.js";
import type { InputFile } from "./inputs/inputs.js";
import { type Content, unpack } from "./inputs/unpack.js";
import { SettingsError } from "./settings-error.js";
import type { Sink } from "./spool/sink.js";

export interface SniffedFile extends SniffedLayout {
  format: string;
}

/** Reads one input in its format. Fingerprints it on the way, unless `identity` already stands for its content. */
export async function readContent(
  content: Content,
  identity: string | undefined,
  sink: Sink,
  workspace: Workspace,
): Promise<InputIdentity & { query?: RowsQuery }> {
  const { name } = content;
  const { onProgress, signal } = workspace.options;
  const fingerprint = new Fingerprint();
  let sizeBytes = 0;
  const report = (total: number): void =>
    onProgress?.({ kind: "progress", task: `reading ${name}`, done: sizeBytes, total, unit: "bytes" });
  async function* chunks(): AsyncGenerator<Buffer> {
    for await (const chunk of content.chunks()) {
      if (identity === undefined) fingerprint.add(chunk);
      signal?.throwIfAborted();
      report(content.size ?? Number.POSITIVE_INFINITY);
      sizeBytes += chunk.length;
      yield chunk;
    }
    report(sizeBytes);
  }
  async function path(): Promise<string> {
    // A format that opens the file itself reads no chunks, so they are fingerprinted here.
    for await (const _ of chunks());
    return content.path();
  }

  const query = await withInput({ ...content, chunks, path }, sink.layout, workspace, async (input) => {
    const format = await formatOf(input);
    if (input.layout.read.only_rows !== undefined && !format.hasLines) {
      throw new SettingsError(
        `${name}: this is ${format.name}, and the contract reads delimited or fixed-width text`,
        '"only_rows" picks lines of text. Take it out, or use "skip_rows".',
        { code: "unsupported" },
      );
    }
    return (await format.reader()).read(input, sink);
  });
  sink.flush();
  return { name, sizeBytes, fingerprint: identity ?? fingerprint.digest(), query };
}

/** Guesses the format and layout of a file, or of the first file in an archive. */
export async function sniffFile(
  file: InputFile,
  read: Layout["read"],
  workspace: Workspace,
): Promise<SniffedFile> {
  const layout: Layout = {
    read,
    extra_columns: "drop",
    columns: [],
  };
  for await (const content of unpack(await file.path(), file.name, workspace.scratch)) {
    return withInput(content, layout, workspace, async (input) => {
      const format = await formatOf(input);
      return { format: format.name, ...(await (await format.reader()).sniff(input)) };
    });
  }
  throw noColumns(file.name);
}

/** Lends the content to a format, and afterwards closes its stream. */
export async function withInput<T>(
  { name, signature, chunks, path }: Content,
  layout: Layout,
  workspace: Workspace,
  use: (input: FormatInput) => Promise<T>,
): Promise<T> {
  const utf8 = asUtf8(chunks(), layout.read.encoding ?? "utf-8", name);
  let window: Promise<TextWindow> | undefined;
  const text = (): Promise<TextWindow> => (window ??= TextWindow.open(name, utf8, workspace.options.signal));
  try {
    return await use({ ...workspace, name, signature, layout, path, text });
  } finally {
    await utf8.return(undefined);
  }
}
