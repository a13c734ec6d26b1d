{% macro snapshot_get_time() %}cast('2026-01-0{{ var("day") }} 23:00:00.5' as timestamp){% endmacro %}

{% macro show() %}
  {% for name in ['by_time', 'by_all', 'recorded', 'renamed', 'stamped'] if execute %}
    {% set table = api.Relation.create(target.database, target.schema, name) %}
    {% set columns = adapter.get_columns_in_relation(table) %}
    {% do log("RESULT " ~ name ~ ": " ~ columns | join(", ", "name") ~ ": " ~ columns | join(", ", "dtype"), info=true) %}
    {% set query %}
      select concat_ws('|'{% for each in columns %}, coalesce(cast("{{ each.name }}" as varchar), ''){% endfor %}) from {{ table }}
    {% endset %}
    {% for row in run_query(query).columns[0].values() | sort %}{% do log("RESULT " ~ row, info=true) %}{% endfor %}
  {% endfor %}
{% endmacro %}
