export function destinationKind(address: string): "postgres" | "duckdb" | "folder" {
  if (/^postgres(ql)?:\/\//i.test(address)) return "postgres";
  return /\.(duckdb|ddb)$/i.test(address) ? "duckdb" : "folder";
}
