import { dispatched, plain } from "./library.js";

const CREATE_TABLE = `
  create {{ 'temporary ' if temporary }}table {{ relation.include(database=not temporary, schema=not temporary) }}
  as (\n{{ sql }}\n);`;
const CREATE_VIEW = "create view {{ relation }} as (\n{{ sql }}\n);";

/** Running SQL from a macro, and finding, making and dropping relations. */
export const STATEMENT_MACROS = [
  plain({
    "statement(name=none, fetch_result=false, auto_begin=true, language='sql')": `
      {%- if execute -%}
        {%- set response, table = adapter.execute(caller(), auto_begin=auto_begin, fetch=fetch_result) -%}
        {%- if name is not none %}{% do store_result(name, response, table) %}{% endif -%}
      {%- endif -%}`,
    "run_query(sql)": `
      {{ return(adapter.execute(sql | string, auto_begin=false, fetch=true)[1] if execute else none) }}`,
    "load_relation(relation)":
      "{{ return(adapter.get_relation(relation.database, relation.schema, relation.identifier)) }}",
    "load_cached_relation(relation)": "{{ return(dbt.load_relation(relation)) }}",
    "drop_relation_if_exists(relation)":
      "{% if relation is not none %}{% do adapter.drop_relation(relation) %}{% endif %}",
    "get_quoted_csv(column_names)": `
      {%- for name in column_names %}{{ adapter.quote(name) }}{{ ', ' if not loop.last }}{% endfor -%}`,
    "make_hook_config(sql, inside_transaction)":
      "{{ tojson({'sql': sql, 'transaction': inside_transaction}) }}",
    "before_begin(sql)": "{{ dbt.make_hook_config(sql, false) }}",
    "in_transaction(sql)": "{{ dbt.make_hook_config(sql, true) }}",
    "after_commit(sql)": "{{ dbt.make_hook_config(sql, false) }}",
    "set_sql_header(config)": "{% do config.set('sql_header', caller()) %}",
    "create_table_as(temporary, relation, compiled_code, language='sql')":
      "{{ adapter.dispatch('create_table_as', 'dbt')(temporary, relation, compiled_code) }}",
    // A project's variant often wraps the adapter's, so each has its name.
    ...Object.fromEntries(
      ["default", "postgres", "duckdb"].map((name) => [
        `${name}__create_table_as(temporary, relation, sql, language='sql')`,
        CREATE_TABLE,
      ]),
    ),
  }),
  dispatched({
    "collect_freshness(source, loaded_at_field, filter)": `
      {% call statement('collect_freshness', fetch_result=true) %}
        select max({{ loaded_at_field }}) as max_loaded_at, {{ dbt.current_timestamp() }} as snapshotted_at
        from {{ source }} {{ 'where ' ~ filter if filter }}
      {% endcall %}
      {{ return(load_result('collect_freshness')) }}`,
    "collect_freshness_custom_sql(source, loaded_at_query)": `
      {% call statement('collect_freshness', fetch_result=true) %}
        select (\n{{ loaded_at_query }}\n) as max_loaded_at, {{ dbt.current_timestamp() }} as snapshotted_at
      {% endcall %}
      {{ return(load_result('collect_freshness')) }}`,
    "get_columns_in_relation(relation)": "{{ return(adapter.get_columns_in_relation(relation)) }}",
    "get_empty_subquery_sql(select_sql, select_sql_header=none)":
      "{{ select_sql_header or '' }} select * from (\n{{ select_sql }}\n) as empty_subquery where false limit 0",
    "get_columns_in_query(select_sql)": `
      {{ return(run_query(dbt.get_empty_subquery_sql(select_sql)).column_names | list if execute else []) }}`,
    "make_intermediate_relation(base_relation, suffix='__dbt_tmp')": `
      {% set identifier = base_relation.identifier[:63 - suffix | length] ~ suffix %}
      {{ return(base_relation.incorporate(path={'identifier': identifier})) }}`,
    "make_backup_relation(base_relation, backup_relation_type, suffix='__dbt_backup')":
      "{{ return(dbt.make_intermediate_relation(base_relation, suffix).incorporate(type=backup_relation_type)) }}",
    "make_temp_relation(base_relation, suffix='__dbt_tmp')": `
      {% set named = dbt.make_intermediate_relation(base_relation, suffix ~ dbt.py_current_timestring()[8:]) %}
      {{ return(named.incorporate(path={'database': none, 'schema': none})) }}`,
    "get_create_table_as_sql(temporary, relation, sql)": "{{ create_table_as(temporary, relation, sql) }}",
    "create_view_as(relation, sql)": { default: CREATE_VIEW, duckdb: CREATE_VIEW },
    "get_create_view_as_sql(relation, sql)": "{{ create_view_as(relation, sql) }}",
    "create_schema(relation)": "{% do adapter.create_schema(relation) %}",
    "drop_schema(relation)": "{% do adapter.drop_schema(relation) %}",
    "drop_relation(relation)": "{% do adapter.drop_relation(relation) %}",
    "rename_relation(from_relation, to_relation)":
      "{% do adapter.rename_relation(from_relation, to_relation) %}",
    "truncate_relation(relation)": "{% do run_query('truncate table ' ~ relation) %}",
  }),
].join("\n");
