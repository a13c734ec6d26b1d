{#- PostgreSQL has no statistics on a table that was just built. It then takes many rows for a few,
    and picks joins whose time grows with the square of the data. -#}
{% macro prefer_hash_joins() -%}
    {%- if target.type == 'postgres' -%}
        set local enable_nestloop = off; set local enable_mergejoin = off; set local work_mem = '64MB'; set local jit = off
    {%- endif -%}
{%- endmacro %}
