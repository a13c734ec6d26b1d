import type { Environment } from "../templates/environment.js";

/** dbt's materializations call these macros. crivo's do the same work without them. */
const NOT_CALLED = [
  "alter_column_comment",
  "alter_relation_add_remove_columns",
  "alter_relation_comment",
  "apply_grants",
  "build_snapshot_staging_table",
  "build_snapshot_table",
  "create_csv_table",
  "create_indexes",
  "get_create_index_sql",
  "get_create_materialized_view_as_sql",
  "get_incremental_default_sql",
  "get_incremental_microbatch_sql",
  "get_test_sql",
  "load_csv_rows",
  "persist_docs",
  "post_snapshot",
  "reset_csv_table",
  "snapshot_merge_sql",
  "snapshot_staging_table",
];

export function warnOfIgnoredOverrides({ macros, root, warn }: Environment): void {
  for (const name of NOT_CALLED) {
    const block = macros.override(name, root.name)?.macro.block;
    if (block)
      warn(
        `${block.file}:${block.line}: crivo's materializations do not call ${block.name}, so it changes nothing in them.`,
        "MacroNotCalled",
      );
  }
}
