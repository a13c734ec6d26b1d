import { dispatched, plain } from "./library.js";

/** Where a node is built, and how. */
export const NODE_MACROS = [
  dispatched({
    "generate_database_name(custom_database_name=none, node=none)":
      "{{ target.database if custom_database_name is none else custom_database_name }}",
    "generate_schema_name(custom_schema_name=none, node=none)":
      "{{ target.schema }}{{ '_' ~ custom_schema_name | trim if custom_schema_name is not none }}",
    "generate_alias_name(custom_alias_name=none, node=none)": `
      {%- if custom_alias_name %}{{ custom_alias_name | trim }}
      {%- else %}{{ node.name }}{{ '_v' ~ node.version | replace('.', '_') if node.version }}
      {%- endif -%}`,
  }),
  plain({
    "generate_schema_name_for_env(custom_schema_name, node)":
      "{{ custom_schema_name | trim if target.name == 'prod' and custom_schema_name is not none else target.schema }}",
    "should_full_refresh()": `
      {% set own = config.get('full_refresh') %}{{ return(flags.FULL_REFRESH if own is none else own) }}`,
    "should_store_failures()": `
      {% set own = config.get('store_failures') %}{{ return(flags.STORE_FAILURES if own is none else own) }}`,
    "is_incremental()": `
      {% if not execute or config.get('materialized') != 'incremental' or should_full_refresh() %}
        {{ return(false) }}
      {% endif %}
      {% set existing = dbt.load_relation(this) %}
      {{ return(existing is not none and existing.type == 'table') }}`,
  }),
].join("\n");
