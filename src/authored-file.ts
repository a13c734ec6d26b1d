import { isUtf8 } from "node:buffer";
import { UsageError } from "./errors.js";

/** The text of a contract or recipe, which means the same whatever line ends its editor or checkout gave it. */
export function authoredText(bytes: Buffer, path: string): string {
  if (!isUtf8(bytes)) throw new UsageError(`${path} is not UTF-8. Save it again as UTF-8.`);
  return new TextDecoder().decode(bytes).replace(/\r\n?/g, "\n");
}
