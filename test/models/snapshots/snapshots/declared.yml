snapshots:
  - name: recorded
    relation: ref('items')
    config: { strategy: check, unique_key: [id, shop], check_cols: [price], hard_deletes: new_record }
  - name: renamed
    relation: ref('items')
    config:
      strategy: timestamp
      unique_key: id
      updated_at: changed
      hard_deletes: new_record
      dbt_valid_to_current: "cast('9999-12-31' as timestamp)"
      snapshot_meta_column_names:
        { dbt_valid_from: since, dbt_valid_to: until, dbt_scd_id: version, dbt_is_deleted: gone }
  - name: stamped
    relation: ref('items')
    config:
      { strategy: check, unique_key: id, check_cols: [price], updated_at: changed, hard_deletes: invalidate }
