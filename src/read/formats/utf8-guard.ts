import { isAscii, isUtf8 } from "node:buffer";
import { plural } from "../../text.js";
import { ENCODING_HINT } from "../encoding.js";
import { SettingsError } from "../settings-error.js";
import type { Sink } from "../spool/sink.js";

/** Quarantines records that are not UTF-8, and refuses a file that is in another encoding throughout. */
export class Utf8Guard {
  faults = 0;
  private firstLine = 0;
  private sawValidAccent = false;
  private blockIsValid = true;

  constructor(private readonly sink: Sink) {}

  /** Checks a block at once, so that its records need no check of their own. Returns whether it is valid. */
  startBlock(bytes: Buffer): boolean {
    this.blockIsValid = this.isValid(bytes);
    return this.blockIsValid;
  }

  /** Whether the record was quarantined. */
  rejects(bytes: Buffer, start: number, end: number, line: number): boolean {
    if (this.blockIsValid) return false;
    const record = bytes.subarray(start, end);
    if (this.isValid(record)) return false;
    this.sink.addBroken(record, line, "encoding", `is not valid UTF-8. ${ENCODING_HINT}`);
    this.faults++;
    this.firstLine ||= line;
    return true;
  }

  /** Refuses the file when half its records are faulty, or a tenth and none has a valid accent. */
  endBlock(): void {
    const { records } = this.sink.tally;
    const isEveryAccent = this.faults >= 2 && this.faults > records / 10 && !this.sawValidAccent;
    if (isEveryAccent || this.faults > records / 2) {
      throw new SettingsError(
        `${this.sink.name}:${this.firstLine}: the file is not UTF-8 (${plural(this.faults, "record")} of ${records} so far)`,
        `${ENCODING_HINT}.`,
        { code: "encoding", flag: "--encoding" },
      );
    }
  }

  private isValid(bytes: Buffer): boolean {
    if (isAscii(bytes)) return true;
    const isValid = isUtf8(bytes);
    this.sawValidAccent ||= isValid;
    return isValid;
  }
}
