{#- Selects `columns` (name: type) and dt_ingest from a raw table, which the gate has typed or another loader
    has left as text. A column that the table lacks is NULL. An `optional` table may itself be missing.
    The query ends in a where clause, which leaves out the subtotal rows that another loader may have kept in a report. -#}
{% macro read_raw(relation, columns, optional=false, is_report=false) -%}
    {%- set found = {} -%}
    {%- for column in adapter.get_columns_in_relation(relation) if execute -%}
        {%- do found.update({column.name | lower: column}) -%}
    {%- endfor -%}
    {%- if execute and not found and not optional and flags.WHICH in ('build', 'run') -%}
        {%- do exceptions.raise_compiler_error('There is no table ' ~ relation.schema ~ '.' ~ relation.identifier
            ~ '. Save its files under data/, as models/sources.yml says, or try the invented ones with: crivo build --target sample') -%}
    {%- endif -%}
select
    {%- for name, type in columns.items() %}
    {{ typed(name, type, found.get(name)) }} as {{ name }},
    {%- endfor %}
    {{ ingested_at(relation, found.get('dt_ingest')) }} as dt_ingest
{% if optional and not found -%}
where false
{%- else -%}
from {{ relation }}
where true
    {%- for column in found.values() if is_report and column.is_string() %}
    and {{ adapter.quote(column.name) }} is distinct from 'Total'
    {%- endfor %}
{%- endif %}
{%- endmacro %}

{#- Types are SQL's, and `money` (1234.56) and `reais` (1.234,56). Text that is none fails the model. -#}
{% macro typed(name, type, column) -%}
    {%- set sql_type = 'decimal(15,2)' if type in ('money', 'reais') else type -%}
    {%- if column is none -%}
        cast(null as {{ sql_type }})
    {%- elif not column.is_string() -%}
        cast({{ name }} as {{ sql_type }})
    {%- elif type == 'text' -%}
        cast(nullif(nullif({{ name }}, ''), 'NaN') as text)
    {%- else -%}
        {%- set text = "nullif(nullif(trim(" ~ name ~ "), ''), 'NaN')" -%}
        {%- if type == 'reais' -%}
            {#- A dot groups thousands only where three digits follow it; brackets mean minus. -#}
            cast(case
                when {{ text }} ~ '^[(-]?\d{1,3}(?:\.\d{3})+(?:,\d+)?\)?$' then translate({{ text }}, '(,).', '-.')
                else translate({{ text }}, '(,)', '-.')
            end as {{ sql_type }})
        {%- elif type == 'integer' -%}
            cast(nullif(regexp_replace({{ text }}, '^''?-[89](?:\.0)?$|\.0$', ''), '') as integer)
        {%- else -%}
            cast({{ text }} as {{ sql_type }})
        {%- endif -%}
    {%- endif -%}
{%- endmacro %}

{#- Another loader's dt_ingest is a clock time at UTC-3. The gate keeps the time of each load in its history. -#}
{% macro ingested_at(relation, column) -%}
    {%- if column is not none -%}
        {%- set text = "nullif(nullif(cast(dt_ingest as text), ''), 'NaN')" -%}
        case
            when {{ text }} ~ '^.*:\d\d(?:\.\d+)?(?:Z|[+-][\d:]+)$' then cast({{ text }} as timestamptz)
            else (cast({{ text }} as timestamp) + interval '3 hours') at time zone 'UTC'
        end
    {%- elif execute and adapter.get_relation(relation.database, '_crivo', 'history') -%}
        (select max(finished_at) from _crivo.history where table_name = '{{ relation.identifier }}' and status = 'published')
    {%- else -%}
        cast(null as timestamptz)
    {%- endif -%}
{%- endmacro %}
