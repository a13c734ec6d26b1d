import type { Arena } from "../../parquet/bytes.js";
import { type ParquetFile, readColumn } from "../../parquet/reader.js";
import { addRun, type Run } from "../../parquet/splice.js";

/** The sources of the good rows' runs. */
const SPOOLED = 0;
export const CHANGED = 1;

/** The engine's verdicts on a group's rows. A row with none is good and unchanged. */
export class GroupVerdicts {
  readonly count: number;
  /** The position of the first verdict that is on this group. */
  private readonly start: number;
  /** Each verdict's row in the group. */
  private readonly rows: Int32Array;
  private readonly rejected: Uint8Array;

  /** `first` is the `dq_n` of the group's first row. The file may also have verdicts on its neighbours. */
  constructor(
    private readonly file: ParquetFile,
    first: number,
    readonly groupRows: number,
    private readonly arena: Arena,
  ) {
    const all = new Int32Array(this.read("dq_n").buffer).map((number) => number - first);
    if (all.some((row, index) => index > 0 && row <= (all[index - 1] as number)))
      throw new Error("The verdicts are out of order.");
    this.start = all.findLastIndex((row) => row < 0) + 1;
    this.rows = all.subarray(this.start, all.findLastIndex((row) => row < this.groupRows) + 1);
    this.count = this.rows.length;
    this.rejected = this.flags("dq_rejected");
  }

  /** The rows to publish: from the verdicts where this flag is set, and else from the spool. */
  goodRuns(flag?: string): Run[] {
    const { rows, rejected, start } = this;
    const changed = flag === undefined ? undefined : this.flags(flag);
    const runs: Run[] = [];
    let next = 0;
    for (let index = 0; index < rows.length; index++) {
      if (!rejected[index] && !changed?.[index]) continue;
      addRun(runs, SPOOLED, next, rows[index] as number);
      if (!rejected[index]) addRun(runs, CHANGED, start + index, start + index + 1);
      next = (rows[index] as number) + 1;
    }
    addRun(runs, SPOOLED, next, this.groupRows);
    return runs;
  }

  flaggedRuns(): Record<"inSpool" | "inVerdicts", Run[]> {
    const { rows, start } = this;
    const flagged = this.flags("dq_flagged");
    const [inSpool, inVerdicts]: [Run[], Run[]] = [[], []];
    for (let index = 0; index < rows.length; index++) {
      if (!flagged[index]) continue;
      addRun(inSpool, 0, rows[index] as number, (rows[index] as number) + 1);
      addRun(inVerdicts, 0, start + index, start + index + 1);
    }
    return { inSpool, inVerdicts };
  }

  private flags(name: string): Uint8Array {
    return this.read(name).subarray(this.start);
  }

  /** A copy of the values of a column that has no NULL. */
  private read(name: string): Uint8Array {
    if (this.file.groups.length === 0) return new Uint8Array();
    const { rows, count, bytes } = readColumn(this.file, name, this.arena);
    if (count < rows) throw new Error(`A verdict has no ${name}.`);
    return new Uint8Array(bytes);
  }
}
