import { isAscii, isUtf8, transcode } from "node:buffer";
import { UsageError } from "../errors.js";
import { SettingsError } from "./settings-error.js";

const BYTE_ORDER_MARKS: [hex: string, encoding: string][] = [
  ["efbbbf", "utf-8"],
  ["fffe", "utf-16le"],
  ["feff", "utf-16be"],
];

/** Takes each chunk, then nothing at the end. */
type Decoder = (chunk?: Buffer) => Uint8Array;

const NO_BYTES: Buffer = Buffer.alloc(0);
const LINE_END: Buffer = Buffer.from("\n");

export const ENCODING_HINT =
  'If the file comes from Excel or Windows, set "encoding: windows-1252" under "read", or pass --encoding';

/** The text as UTF-8 bytes, by its byte order mark or else the declared encoding. UTF-8 passes unchecked. */
export async function* asUtf8(
  chunks: AsyncIterable<Buffer>,
  declared: string,
  file: string,
): AsyncGenerator<Uint8Array> {
  let decode: Decoder | undefined;
  for await (const chunk of chunks) {
    const head = decode ? "" : chunk.toString("hex", 0, 3);
    const [mark, encoding] = BYTE_ORDER_MARKS.find(([hex]) => head.startsWith(hex)) ?? ["", declared];
    decode ??= await decoderFor(encoding, file);
    yield decode(chunk.subarray(mark.length / 2));
  }
  if (decode) yield decode();
}

/** The encoding of a file that starts so, if its lines decode apart just as they do together. */
export function encodingOfPieces(signature: string, declared = "utf-8"): string | undefined {
  const [, encoding] = BYTE_ORDER_MARKS.find(([hex]) => signature.startsWith(hex)) ?? ["", declared];
  return /^(utf8(sig)?|latin1|iso8859\d+|(windows|cp)125\d)$/.test(labelOf(encoding)) ? encoding : undefined;
}

function labelOf(encoding: string): string {
  return encoding.toLowerCase().replace(/[-_ ]/g, "");
}

async function decoderFor(encoding: string, file: string): Promise<Decoder> {
  const label = labelOf(encoding);
  if (label === "utf8" || label === "utf8sig") return (chunk = NO_BYTES) => chunk;
  // iconv-lite follows the web, where "latin1" means Windows-1252.
  const decode: Decoder =
    label === "latin1" || label === "iso88591"
      ? (chunk = NO_BYTES) => transcode(chunk, "latin1", "utf8")
      : await iconvDecoder(encoding, file);
  return label.startsWith("utf") ? decode : refusingUtf8(decode, encoding, file);
}

async function iconvDecoder(encoding: string, file: string): Promise<Decoder> {
  const { default: iconv } = await import("iconv-lite");
  if (!iconv.encodingExists(encoding)) {
    throw new UsageError(
      `Unknown encoding "${encoding}". Use a name such as utf-8, windows-1252, latin1 or utf-16le.`,
    );
  }
  const decoder = iconv.getDecoder(encoding, { fatal: true });
  return (chunk) => {
    try {
      return Buffer.from((chunk ? decoder.write(chunk) : decoder.end()) ?? "");
    } catch {
      throw new SettingsError(
        `${file}: the text is not valid ${encoding}`,
        `Set the right "encoding" under "read", or pass --encoding.`,
        { code: "encoding", flag: "--encoding" },
      );
    }
  };
}

/** Any bytes decode as Latin-1 and its like, so a file that has accents and is all valid UTF-8 is refused at its end. */
function refusingUtf8(decode: Decoder, encoding: string, file: string): Decoder {
  let isValid = true;
  /** The last character seen, which the next chunk may complete. Empty until the first accent. */
  let tail = NO_BYTES;
  return (chunk) => {
    if (isValid && (tail.length > 0 || !isAscii(chunk ?? NO_BYTES))) {
      const bytes = Buffer.concat([tail, chunk ?? LINE_END]);
      tail = bytes.subarray(bytes.findLastIndex((byte) => byte < 0x80 || byte >= 0xc0));
      isValid = isUtf8(bytes.subarray(0, -tail.length));
      if (isValid && !chunk) {
        throw new SettingsError(
          `${file}: the text is UTF-8, and ${encoding} would garble its accents`,
          `Set "encoding: utf-8" under "read", or pass --encoding utf-8.`,
          { code: "encoding", flag: "--encoding" },
        );
      }
    }
    return decode(chunk);
  };
}
