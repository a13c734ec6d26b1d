import { stat, statfs } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, resolve } from "node:path";
import { backendOf } from "../backends/index.js";
import { ifMissing, UsageError } from "../errors.js";
import { sum } from "../numbers.js";

/** What is known of a zip's size: its text's, or else its own. */
type Size = { textBytes: number } | { zipBytes: number; downloadBytes: number };

/** About how much Receita's zips inflate. */
const TEXT_PER_ZIP_BYTE = 3.7;

/** Refuses a load that the disks could not hold, before anything is downloaded. */
export class SpaceCheck {
  private readonly sizes = new Map<string, Size>();
  private comparison: Promise<void> | undefined;

  constructor(private readonly options: { to: string; tempDir?: string }) {}

  expect(zip: string, size: Size): void {
    this.sizes.set(zip, size);
  }

  verify(): Promise<void> {
    this.comparison ??= this.compare();
    return this.comparison;
  }

  /** In bytes: in the temporary folder, downloads included, and at the destination. */
  needs(): { scratch: number; output: number } {
    const { diskUse } = backendOf(this.options.to);
    const sizes = [...this.sizes.values()];
    const text = sum(
      sizes.map((size) => ("textBytes" in size ? size.textBytes : size.zipBytes * TEXT_PER_ZIP_BYTE)),
    );
    const downloads = sum(sizes.map((size) => ("zipBytes" in size ? size.downloadBytes : 0)));
    return { scratch: downloads + text * diskUse.scratch, output: text * diskUse.output };
  }

  private async compare(): Promise<void> {
    const { to, tempDir = tmpdir() } = this.options;
    const { scratch, output } = this.needs();
    const [temporary, destination] = await Promise.all([diskOf(tempDir), diskOf(output > 0 ? to : tempDir)]);
    const needed = scratch + (temporary.device === destination.device ? output : 0);
    if (needed > temporary.free) throw tooLittle(tempDir, needed, temporary.free, "--temp-dir");
    if (output > destination.free) throw tooLittle(to, output, destination.free, "--to");
  }
}

/** The disk on which a path is, or will be. */
async function diskOf(path: string): Promise<{ device: number; free: number }> {
  const found = await stat(path).catch(ifMissing);
  if (!found) return diskOf(dirname(resolve(path)));
  const { bavail, bsize } = await statfs(path);
  return { device: found.dev, free: bavail * bsize };
}

function tooLittle(place: string, needed: number, free: number, flag: string): UsageError {
  const [wanted, left] = [needed, free].map((bytes) => `${(bytes / 1e9).toFixed(2)} GB`);
  return new UsageError(
    `This load needs about ${wanted} of free space on the disk of ${place}, which has ${left}. ` +
      `Free some, point ${flag} at a larger disk, or load fewer tables with --tables.`,
  );
}
