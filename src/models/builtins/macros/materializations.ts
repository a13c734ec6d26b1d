import { dispatched, plain } from "./library.js";

const STRATEGY_ARGUMENTS = "arg_dict.target_relation, arg_dict.temp_relation";
const KEYED_ARGUMENTS = `${STRATEGY_ARGUMENTS}, arg_dict.unique_key, arg_dict.dest_columns, arg_dict.incremental_predicates`;
const LISTS = `{% set keys = [unique_key] if unique_key is string else unique_key or [] %}
  {% set names = dest_columns | map(attribute='name') | list %}`;
const PREDICATES = "{% for each in incremental_predicates or [] %} and ({{ each }}){% endfor %}";

/** What a project's own materializations and strategies call, and what snapshots let a project change. */
export const MATERIALIZATION_MACROS = [
  plain({
    "run_hooks(hooks, inside_transaction=true)": `
      {% for hook in hooks if hook.transaction == inside_transaction %}
        {% if not inside_transaction %}{% do adapter.commit() %}{% endif %}
        {% set text = render(hook.sql) | trim %}
        {% if text %}{% do adapter.execute(text, auto_begin=inside_transaction) %}{% endif %}
      {% endfor %}`,
    "noop_statement(name=none, message=none, code=none, rows_affected=none, res=none)": `
      {% do caller() %}{% if name is not none %}{% do store_raw_result(name, message, code, rows_affected, res) %}{% endif %}`,
    "should_revoke(existing_relation, full_refresh_mode=true)":
      "{{ return(true if existing_relation else false) }}",
    "get_column_schema_from_query(select_sql, select_sql_header=none)":
      "{{ return(adapter.get_column_schema_from_query(select_sql)) }}",
    "incremental_validate_on_schema_change(on_schema_change, default='ignore')":
      "{{ return(on_schema_change or default) }}",
    "process_schema_changes(on_schema_change, source_relation, target_relation)": `
      {{ return({} if on_schema_change == 'ignore' else adapter.align_columns(source_relation, target_relation, on_schema_change)) }}`,
    "get_insert_into_sql(target_relation, temp_relation, dest_columns)": `
      {% set list = get_quoted_csv(dest_columns | map(attribute='name') | list) %}
      insert into {{ target_relation }} ({{ list }}) select {{ list }} from {{ temp_relation }}`,
    ...Object.fromEntries(
      [
        "table_default",
        "table_duckdb",
        "view_default",
        "incremental_default",
        "incremental_duckdb",
        "snapshot_default",
      ].map((name) => [
        `materialization_${name}()`,
        `{{ return(adapter.run_built_in('${name.split("_")[0]}')) }}`,
      ]),
    ),
    "register_upstream_external_models()":
      "{% if execute %}{% do adapter.register_external_models() %}{% endif %}",
  }),
  dispatched({
    "snapshot_get_time()": "{{ current_timestamp() }}::timestamp",
    "snapshot_string_as_time(timestamp)": "'{{ timestamp }}'::timestamp",
    "snapshot_hash_arguments(args)": `
      md5({% for each in args %}{{ " || '|' || " if not loop.first }}coalesce(cast({{ each }} as varchar), ''){% endfor %})`,
    "get_or_create_relation(database, schema, identifier, type)": `
      {% set found = adapter.get_relation(database, schema, identifier) %}
      {{ return((found is not none, found or api.Relation.create(database, schema, identifier, type))) }}`,
    "apply_grants(relation, grant_config, should_revoke=true)":
      "{% do adapter.apply_grants(relation, grant_config) %}",
    "persist_docs(relation, model, for_relation=true, for_columns=true)":
      "{% do adapter.persist_docs(relation) %}",
    "create_indexes(relation)": "{% do adapter.create_indexes(relation) %}",
    "get_incremental_append_sql(arg_dict)": `{{ get_insert_into_sql(${STRATEGY_ARGUMENTS}, arg_dict.dest_columns) }}`,
    "get_incremental_delete_insert_sql(arg_dict)": `{{ get_delete_insert_merge_sql(${KEYED_ARGUMENTS}) }}`,
    "get_incremental_default_sql(arg_dict)": "{{ get_incremental_delete_insert_sql(arg_dict) }}",
    "get_incremental_merge_sql(arg_dict)": `{{ get_merge_sql(${KEYED_ARGUMENTS}) }}`,
    "get_delete_insert_merge_sql(target, source, unique_key, dest_columns, incremental_predicates=none)": `${LISTS}
      {% if keys %}delete from {{ target }} as DBT_INTERNAL_DEST
        where ({{ keys | join(', ') }}) in (select {{ keys | join(', ') }} from {{ source }}) ${PREDICATES};
      {% endif %}{{ get_insert_into_sql(target, source, dest_columns) }}`,
    "get_merge_sql(target, source, unique_key, dest_columns, incremental_predicates=none)": `${LISTS}
      {% set kept = config.get('merge_exclude_columns', []) | map('lower') | list %}
      merge into {{ target }} as DBT_INTERNAL_DEST using {{ source }} as DBT_INTERNAL_SOURCE
      on {{ keys | length > 0 }} {% for key in keys %} and DBT_INTERNAL_SOURCE.{{ key }} = DBT_INTERNAL_DEST.{{ key }}{% endfor %} ${PREDICATES}
      when matched then update set {% for name in config.get('merge_update_columns') or names if name | lower not in kept %}
        {% set column = adapter.quote(name) if name in names else name %}
        {{ ', ' if not loop.first }}{{ column }} = DBT_INTERNAL_SOURCE.{{ column }}{% endfor %}
      when not matched then insert ({{ get_quoted_csv(names) }})
      values ({% for name in names %}{{ ', ' if not loop.first }}DBT_INTERNAL_SOURCE.{{ adapter.quote(name) }}{% endfor %})`,
  }),
].join("\n");
