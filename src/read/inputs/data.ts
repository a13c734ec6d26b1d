import { Readable } from "node:stream";
import { UsageError } from "../../errors.js";

/** A file that is in memory or still arriving, such as an upload. */
export interface InputData {
  /** How messages, the quarantine and the manifest name it. */
  name: string;
  /** Bytes, a Node stream or a web stream. */
  data: Uint8Array | ArrayBuffer | Blob | AsyncIterable<Uint8Array | string> | ReadableStream<Uint8Array>;
}

/** An object with any other key is a record. */
export function isData(input: unknown): input is InputData {
  const { name, data } = Object(input);
  return (
    typeof name === "string" &&
    (isBytes(data) || data instanceof Blob || Symbol.asyncIterator in Object(data)) &&
    Object.keys(Object(input)).length === 2
  );
}

function isBytes(data: unknown): data is Uint8Array | ArrayBuffer {
  return data instanceof Uint8Array || data instanceof ArrayBuffer;
}

/** A Node stream that fails while nothing listens would end the process. Its error then comes when it is read. */
export function holdStreamErrors(inputs: unknown): void {
  for (const input of Array.isArray(inputs) ? inputs : [inputs]) {
    const data: unknown = input?.data;
    if (data instanceof Readable) data.on("error", () => {});
  }
}

export async function* chunksOf({ name, data }: InputData): AsyncGenerator<Uint8Array | string> {
  if (isBytes(data)) return yield data instanceof Uint8Array ? data : new Uint8Array(data);
  for await (const chunk of data instanceof Blob ? data.stream() : data) {
    if (typeof chunk !== "string" && !(chunk instanceof Uint8Array))
      throw new UsageError(
        `${name}: "data" must give bytes. Give a stream of records by itself, with no name.`,
      );
    yield chunk;
  }
}
