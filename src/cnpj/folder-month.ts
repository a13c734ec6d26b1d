import { readdir } from "node:fs/promises";
import { basename, join, resolve } from "node:path";
import { messageOf, RefusedError, UsageError } from "../errors.js";
import type { InputFile } from "../read/inputs/inputs.js";
import { zipMembers } from "../read/inputs/zip.js";
import { MONTH_NAME } from "./layout.js";
import { lacking, type Month, MonthCheck } from "./month.js";
import type { SpaceCheck } from "./space.js";

/** The layout dates from 2021, which settles the decade of a stamp's one-digit year. */
const FIRST_YEAR = 2021;
const DECADE_DIGITS = 3;

/** The zips in a folder; or, in a folder of months, those of the month asked for or else the newest. */
export async function folderMonth(
  dir: string,
  month: string | undefined,
  zips: readonly string[],
  space: SpaceCheck,
): Promise<Month> {
  const names = await readdir(dir).catch((error) => {
    throw new UsageError(
      `Cannot read the folder ${dir}: ${messageOf(error)}. Give --from the folder with a month's zips.`,
    );
  });
  const find = (zip: string): string | undefined =>
    names.find((name) => name.toLowerCase() === zip.toLowerCase());
  const missing = zips.filter((zip) => !find(zip));
  const inner = names
    .filter((name) => name === month || (!month && MONTH_NAME.test(name)))
    .sort()
    .at(-1);
  if (inner && missing.length === zips.length) return folderMonth(join(dir, inner), inner, zips, space);
  if (missing.length > 0)
    throw new RefusedError(`${dir} ${lacking(missing)}. Add them, or load fewer tables with --tables.`);

  const check = new MonthCheck();
  const files = new Map<string, InputFile>();
  for (const zip of zips) {
    const path = join(dir, find(zip) as string);
    const { name, size, checksum } = check.noteMembers(zip, await zipMembers(path, zip));
    files.set(zip, {
      name: zip,
      identity: [zip, name, size, checksum].join("/"),
      expect: () => space.expect(zip, { textBytes: size }),
      path: () => space.verify().then(() => path),
    });
  }
  const stamped = monthOf(check.stamp);
  const name = month ?? /^\d{4}-\d\d/.exec(basename(resolve(dir)))?.[0] ?? stamped;
  if (!name) throw new UsageError(`Nothing in ${dir} tells its month. Name it with --month YYYY-MM.`);
  if (stamped && stamped.slice(DECADE_DIGITS) !== name.slice(DECADE_DIGITS)) {
    throw new RefusedError(
      `The zips in ${dir} were extracted in ${stamped}, not ${name}. Check the folder, or load them with --month ${stamped}.`,
    );
  }
  return { name, file: (zip) => files.get(zip) as InputFile };
}

function monthOf(stamp: string | undefined): string | undefined {
  return stamp && `${FIRST_YEAR + ((Number(stamp[1]) + 10 - (FIRST_YEAR % 10)) % 10)}-${stamp.slice(2, 4)}`;
}
