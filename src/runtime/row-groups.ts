/**
 * The rows in each group of a Parquet file of this width: fewer for wide rows, since a writer holds whole groups.
 * DuckDB copies the rows once less when it reads and writes groups of one size.
 */
export function groupRows(columns: number): number {
  if (columns <= 12) return 122_880;
  return columns <= 100 ? 40_960 : 10_240;
}
