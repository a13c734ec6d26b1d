import { type PhysicalType, TYPES } from "./schema.js";

const WIDTHS: Record<PhysicalType, number> = {
  [TYPES.text]: 0,
  [TYPES.boolean]: 1,
  [TYPES.int32]: 4,
  [TYPES.int64]: 8,
  [TYPES.double]: 8,
  [TYPES.int128]: 16,
};

/** Values in Parquet's plain encoding, with slack after them. Text has its length before it, and a boolean takes a byte. */
export class Values {
  constructor(
    readonly type: PhysicalType,
    readonly count: number,
    readonly bytes: Buffer,
  ) {}

  /** The bytes that each value takes, or 0 where each tells its own length. */
  get width(): number {
    return WIDTHS[this.type];
  }
}

/** One column of a row group, in memory. NULL has no entry among the values. */
export class Column extends Values {
  constructor(
    type: PhysicalType,
    readonly rows: number,
    /** A bit for each row, set where it has a value. */
    readonly present: Uint8Array,
    count: number,
    bytes: Buffer,
    /** If there is one, `bytes` holds positions in it. */
    readonly dictionary?: Values,
  ) {
    super(type, count, bytes);
  }

  override get width(): number {
    return this.dictionary ? positionWidth(this.dictionary) : super.width;
  }

  /** The same cells in another encoding. */
  storedAs(bytes: Buffer, dictionary?: Values): Column {
    return new Column(this.type, this.rows, this.present, this.count, bytes, dictionary);
  }
}

export function positionWidth(dictionary: Values): number {
  return dictionary.count > 256 ? 2 : 1;
}

export function sizeAt(view: DataView, at: number, width: number): number {
  return width === 0 ? 4 + view.getInt32(at, true) : width;
}
