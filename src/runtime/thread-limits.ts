/** The sizes from which threads save more than they cost. */
export const THREAD_LIMITS = {
  /** The text that a batch must have for threads to be started. */
  batchBytes: 64 << 20,
  /** A smaller input is read by the main thread, and shares row groups with its neighbours. */
  inputBytes: 1 << 20,
  /** A delimited file is cut into pieces of a size between these. */
  minPieceBytes: 12 << 20,
  maxPieceBytes: 64 << 20,
  /** Threads assemble the published file from a spool of this size, if this share of it is text that they can copy. */
  assemblyBytes: 64 << 20,
  assemblyShare: 0.5,
  /** The XML that a workbook's sheet must have. */
  sheetBytes: 8 << 20,
};
