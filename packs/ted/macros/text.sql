{#- What the linking rules need of text, and DuckDB and PostgreSQL spell differently. -#}

{#- In capitals, without accents. -#}
{% macro plain(text) -%}
    {%- if target.type == 'postgres' -%}
        upper(case when octet_length({{ text }}) = length({{ text }}) then {{ text }}
            else regexp_replace(normalize({{ text }}, nfd), '[\u0300-\u036f]', '', 'g') end collate "C")
    {%- else -%}
        upper(strip_accents({{ text }}))
    {%- endif -%}
{%- endmacro %}

{#- A table of the column's different values, each with its plain form as `texto`, less the words that `ignored` matches. -#}
{% macro distinct_texts(relation, column, ignored) -%}
    (
        select {{ column }}, regexp_replace({{ plain(column) }}, {{ words(ignored) }}, 'X', 'g') as texto
        from {{ relation }}
        group by {{ column }}
    ) as textos
{%- endmacro %}

{#- The pattern as a SQL literal that matches whole words only. -#}
{% macro words(pattern) -%}
    {%- set edge = '\\y' if target.type == 'postgres' else '\\b' -%}
    '{{ edge }}(?:{{ pattern }}){{ edge }}'
{%- endmacro %}

{% macro mentions(text, pattern) -%}
    {%- if target.type == 'postgres' -%}
        {{ text }} ~ {{ words(pattern) }}
    {%- else -%}
        regexp_matches({{ text }}, {{ words(pattern) }})
    {%- endif -%}
{%- endmacro %}

{#- The different things that the pattern's group captures in the text, joined by commas; NULL if there is none.
    `tidy` is SQL that turns each capture, `found`, into its standard form, or into NULL to leave it out. -#}
{% macro cited(text, pattern, tidy) -%}
    {%- if target.type == 'postgres' -%}
        case when {{ mentions(text, pattern) }} then (
            select string_agg(distinct {{ tidy }}, ',')
            from (select (regexp_matches({{ text }}, {{ words(pattern) }}, 'g'))[1] as found) as captures
        ) end collate "default"
    {%- else -%}
        nullif(array_to_string(list_sort(list_distinct(
            [{{ tidy }} for found in regexp_extract_all({{ text }}, {{ words(pattern) }}, 1)]
        )), ','), '')
    {%- endif -%}
{%- endmacro %}
