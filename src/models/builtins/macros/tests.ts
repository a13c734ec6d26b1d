import { dispatched, plain } from "./library.js";

/** Each test selects the violations. The names of its columns are dbt's, which stored failures keep. */
export const TEST_MACROS = [
  dispatched({
    "get_where_subquery(relation)": `
      {% set where = config.get('where') %}
      {{ return('(select * from ' ~ relation ~ ' where ' ~ where ~ ') dbt_subquery' if where else relation) }}`,

    "test_not_null(model, column_name)": "select *\nfrom {{ model }}\nwhere {{ column_name }} is null",

    "test_unique(model, column_name)": `
select {{ column_name }} as unique_field, count(*) as n_records
from {{ model }}
where {{ column_name }} is not null
group by {{ column_name }}
having count(*) > 1`,

    // dbt does not escape the values, so a quote may come doubled already.
    "test_accepted_values(model, column_name, values, quote=true)": `
select value_field, count(*) as n_records
from (select {{ column_name }} as value_field from {{ model }}) as tested
where value_field not in (
  {%- for value in values -%}
    {{ dbt._quoted(value | replace("''", "'")) if quote else value }}{{ ', ' if not loop.last }}
  {%- endfor -%}
)
group by value_field`,

    "test_relationships(model, column_name, to, field)": `
select from_field
from (select {{ column_name }} as from_field from {{ model }}) as child
where from_field is not null
  and not exists (
    select 1 from (select {{ field }} as to_field from {{ to }}) as parent where to_field = from_field
  )`,

    // The engine resolves the expected type, so any of its names will do. A size counts only where it is given.
    "test_column_type(model, column_name, type)": `
{%- set table = (model | string).removeprefix('(select * from ').split(' where ')[0] if model is string else model -%}
{%- set column = column_name.strip('"') -%}
select
  {{ dbt._quoted(column) }} as column_name,
  {{ dbt._quoted(type) }} as expected_type,
  coalesce(actual_type, 'no such table or column') as actual_type
from (select 1) as one_row
left join ({{ dbt._type_in_catalog(table | string, column, type | lower) }}) as found on true
where matches is not true`,

    "_type_in_catalog(table, column, type)": {
      default: `
  {%- set size = type.partition('(')[2].partition(')')[0] | replace(' ', '') %}
  select
    format_type(atttypid, atttypmod) as actual_type,
    atttypid = {{ dbt._quoted(type) }}::regtype
    {%- if size %} and substring(format_type(atttypid, atttypmod) from '[(](.*)[)]')
      in ({{ dbt._quoted(size) }}, {{ dbt._quoted(size ~ ',0') }})
    {%- endif %} as matches
  from pg_attribute
  where attrelid = to_regclass({{ dbt._quoted(table) }}) and attnum > 0
    and attname in ({{ dbt._quoted(column) }}, {{ dbt._quoted(column | lower) }})`,
      duckdb: `
  select
    data_type as actual_type,
    {% if type in ('decimal', 'numeric') %}data_type like 'DECIMAL(%)'
    {%- else %}data_type = typeof(cast(null as {{ type }})){% endif %} as matches
  from information_schema.columns
  where lower(concat_ws('.', table_catalog, table_schema, table_name)) = lower({{ dbt._quoted(table | replace('"', '')) }})
    and lower(column_name) = lower({{ dbt._quoted(column) }})`,
    },
  }),
  plain({ "_quoted(text)": `'{{ text | replace("'", "''") }}'` }),
].join("\n");
