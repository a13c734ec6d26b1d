import { inBackground, UsageError } from "../errors.js";
import { saveFile } from "../http/download.js";
import { BadReply, HttpError } from "../http/retry.js";
import type { InputFile } from "../read/inputs/inputs.js";
import { zipMembers } from "../read/inputs/zip.js";
import type { DownloadCache } from "./download-cache.js";
import { type Month, MonthCheck } from "./month.js";
import type { ListedZip, Listing, Share } from "./share.js";
import type { SpaceCheck } from "./space.js";

/** A month on the share. Once the gate asks for one zip, all the zips that it will need are downloaded in order while it reads. */
export class SharedMonth implements Month {
  readonly name: string;
  readonly check = new MonthCheck();
  private readonly expected = new Set<ListedZip>();
  private readonly downloads = new Map<ListedZip, Promise<void>>();
  private starting: Promise<void> | undefined;

  constructor(
    private readonly share: Share,
    private readonly listing: Listing,
    private readonly cache: DownloadCache,
    private readonly space: SpaceCheck,
  ) {
    this.name = listing.month;
  }

  file(name: string): InputFile {
    const zip = this.listing.zips.find((each) => each.name === name) as ListedZip;
    return {
      name,
      identity: zip.identity,
      expect: () => this.expected.add(zip),
      path: async () => {
        this.starting ??= this.start();
        await this.starting;
        await this.download(zip).catch(explain);
        this.check.noteMembers(name, await zipMembers(this.cache.pathOf(zip), name));
        return this.cache.pathOf(zip);
      },
    };
  }

  /** Throws away a zip that proved bad, so that it is downloaded again. */
  async forget(zip: ListedZip): Promise<void> {
    await this.cache.remove([zip]);
    this.downloads.delete(zip);
  }

  private async start(): Promise<void> {
    await this.cache.open();
    const absent: ListedZip[] = [];
    for (const zip of this.expected) {
      const { bytes, isWhole } = await this.cache.bytesOf(zip);
      this.space.expect(zip.name, { zipBytes: zip.size, downloadBytes: zip.size - bytes });
      if (isWhole) this.downloads.set(zip, Promise.resolve());
      else absent.push(zip);
    }
    await this.space.verify();
    const stamps = await Promise.all(absent.map((zip) => this.share.stampOf(zip))).catch(explain);
    for (const [index, zip] of absent.entries()) this.check.noteStamp(zip.name, stamps[index]);
    for (const zip of absent) void this.download(zip);
  }

  private download(zip: ListedZip): Promise<void> {
    const verify = (path: string): Promise<unknown> =>
      zipMembers(path, zip.name).catch(() => {
        throw new BadReply("what the server sent is no whole zip");
      });
    const started =
      this.downloads.get(zip) ??
      inBackground(saveFile(this.share.http, { ...zip, path: this.cache.pathOf(zip), verify }));
    this.downloads.set(zip, started);
    return started;
  }
}

function explain(error: unknown): never {
  if (!(error instanceof HttpError)) throw error;
  throw new UsageError(
    `${error.problem}. Nothing was changed, and what was downloaded is kept: run this again later. ` +
      "If a firewall answers, try another --user-agent.",
  );
}
