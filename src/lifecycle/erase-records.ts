import { createHash } from "node:crypto";
import type { HistoryEntry, InputIdentity, Provenance } from "../database/catalog.js";
import type { Baseline } from "../gate/history/loads.js";
import { emptyResult, withoutSensitive } from "../gate/result.js";
import type { RunDetail } from "./common.js";
import type { Spellings } from "./spellings.js";

const ERASED = "[erased]";

/** Takes a value out of what crivo wrote about a table: its history, and its entries in the catalog and the manifest. */
export class RecordEraser {
  /** The new name of each input that was named for the value. */
  readonly renamed: Map<string, string> = new Map();

  constructor(
    private readonly spellings: Spellings,
    private readonly run: string,
  ) {}

  /** Whether the entry is sure to hold the value. A short one may be in a sentence by chance. */
  isIn({ detail }: HistoryEntry<RunDetail>): boolean {
    const { spellings } = this;
    const isExample = detail.failures?.some(
      ({ column, example }) =>
        column === spellings.column.name && spellings.test("whole", example.value ?? ""),
    );
    const texts = JSON.stringify({ ...detail, batch: undefined, locations: undefined });
    return Boolean(isExample) || (spellings.isDistinctive && spellings.test("inName", texts));
  }

  /** No example keeps its value, since the history cannot tell which were other cells of the erased rows. */
  entry(entry: HistoryEntry<RunDetail>): HistoryEntry<RunDetail> {
    const { detail } = entry;
    const { statistics, profiles, drifts } = withoutSensitive({ ...emptyResult(), ...detail }, [
      this.spellings.column.name,
    ]);
    const changes: RunDetail = {
      inputs: detail.inputs?.map((name) => this.name(name)),
      alreadyLoaded: detail.alreadyLoaded?.map((name) => this.name(name)),
      failures: detail.failures?.map(({ message, example, ...failure }) => ({
        ...failure,
        message: this.sentence(message),
        example: { ...example, source: this.name(example.source), value: null },
      })),
      objections: detail.objections?.map((each) => ({ ...each, message: this.sentence(each.message) })),
      notices: detail.notices?.map((notice) => this.sentence(notice)),
      error: detail.error && this.sentence(detail.error),
      reason: detail.reason && this.sentence(detail.reason),
      ...(detail.profiles && { statistics, profiles, drifts }),
    };
    return { ...entry, detail: { ...detail, ...changes } };
  }

  load(load: Provenance): Provenance {
    const renamed = (input: InputIdentity): InputIdentity => ({ ...input, name: this.name(input.name) });
    const { column, value } = this.spellings;
    const baseline = load.baseline as Baseline | undefined;
    // A median is a cell's value.
    const statistics = baseline?.statistics.filter(
      (each) => each.column !== column.name || each.centre !== Number(value),
    );
    return {
      ...load,
      inputs: load.inputs.map(renamed),
      superseded: load.superseded?.map(renamed),
      baseline: baseline && { ...baseline, statistics },
    };
  }

  name(name: string): string {
    if (!this.spellings.isDistinctive || !this.spellings.test("inName", name)) return name;
    // Names must stay distinct, and say nothing of the old ones.
    const mark = createHash("sha256").update(`${this.run} ${this.renamed.size}`).digest("hex").slice(0, 8);
    if (!this.renamed.has(name)) this.renamed.set(name, `erased-${mark}`);
    return this.renamed.get(name) as string;
  }

  private sentence(text: string): string {
    return this.spellings.test(this.spellings.isDistinctive ? "inName" : "within", text) ? ERASED : text;
  }
}
