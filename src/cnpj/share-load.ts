import { existsSync } from "node:fs";
import { inDestination } from "../destination/open.js";
import { RefusedError, UsageError } from "../errors.js";
import type { LoadResult } from "../gate/result.js";
import { notify } from "../options.js";
import { DownloadCache } from "./download-cache.js";
import { lacking, type Month } from "./month.js";
import { type Listing, type Share, type ShareOptions, withShare } from "./share.js";
import { SharedMonth } from "./shared-month.js";
import { SpaceCheck } from "./space.js";

interface Options extends ShareOptions {
  to: string;
  month?: string;
  keepDownloads?: boolean;
}

type Load = (month: Month) => Promise<LoadResult>;

/** Loads the month asked for, or else the newest complete one. */
export function loadFromShare(options: Options, load: Load): Promise<LoadResult> {
  return withShare(options, async (share) => {
    const months = await share.months();
    if (options.month && !months.includes(options.month)) {
      throw new UsageError(
        `The share has no ${options.month}; its months run from ${months[0]} to ${months.at(-1)}. "crivo cnpj months" lists them.`,
      );
    }
    const candidates = options.month ? [options.month] : months.toReversed();
    const loadedMonth = options.month ? "" : await newestLoadedMonth(options);
    for (const month of candidates) {
      if (month < loadedMonth) {
        throw new RefusedError(
          `The destination holds ${loadedMonth}, which the share does not list now. Run this again later, or go back with --month ${month}.`,
        );
      }
      const outcome = await loadListed(share, await share.listing(month), options, load);
      if (typeof outcome !== "string") return outcome;
      const problem = `${month} is not complete: ${outcome}`;
      // Passing over the month that is loaded would put older data in its place.
      if (month === candidates.at(-1) || month === loadedMonth) throw new RefusedError(problem);
      notify(options, `Passing over ${month} for the month before. ${problem}`);
    }
    throw new Error("The share listed no month.");
  });
}

/** Returns the load's result, or why the month is not complete. */
async function loadListed(
  share: Share,
  listing: Listing,
  options: Options,
  load: Load,
): Promise<LoadResult | string> {
  if (listing.missing.length > 0) return `it ${lacking(listing.missing)}. Receita may still be uploading it.`;
  const cache = new DownloadCache(listing, options);
  const month = new SharedMonth(share, listing, cache, new SpaceCheck(options));
  try {
    for (const refetched = new Set<string>(); ; ) {
      const result = await load(month);
      const { status, error = "", refusal } = result;
      if (month.check.isMixed) return error;
      if (status === "published" && !options.keepDownloads) await cache.remove(listing.zips);
      // Damage shows only on inflating, and may look like any other fault, so no refused zip is kept.
      const refused = listing.zips.find(({ name }) => name === refusal?.file);
      if (!refused) return result;
      await month.forget(refused);
      if (refetched.has(refused.name) || refusal?.code !== "damaged") return result;
      refetched.add(refused.name);
      notify(options, `${refused.name} arrived damaged. Downloading it again.`);
    }
  } finally {
    await cache.close();
  }
}

/** The newest month in the destination, or "". One that cannot be read now is an error, since it may hold any month. */
async function newestLoadedMonth(options: Options): Promise<string> {
  if (!options.to.includes("://") && !existsSync(options.to)) return "";
  const tables = await inDestination(options.to, { access: "read" }, options, async ({ tables }) => tables);
  const months = tables.flatMap(({ parts }) => parts.flatMap((part) => part.provenance?.sourceMonth ?? []));
  return months.sort().at(-1) ?? "";
}
