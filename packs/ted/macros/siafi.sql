{#- A code as it is compared: in capitals, and NULL for -8 (no information) and -9 (not applicable). -#}
{% macro code(text) -%}
    case when upper(trim({{ text }})) not in ('', 'NAN', '-8', '-9', '''-8', '''-9', 'SEM INFORMACAO', 'NAO SE APLICA')
        then upper(trim({{ text }})) end
{%- endmacro %}

{#- A transfer number as a code. Loaders that guess types leave 100001.0. -#}
{% macro transfer_number(text) -%}
    {{ code("regexp_replace(" ~ text ~ ", '\\.0$', '')") }}
{%- endmacro %}

{#- 31/01/2024 as a date. The opening and closing periods, 000/2024, 013/2024 and 014/2024, have none. -#}
{% macro day_of(text) -%}
    case when {{ text }} like '%/%/%' then make_date(
        {%- for part in (3, 2, 1) %}cast(split_part({{ text }}, '/', {{ part }}) as integer){{ ', ' if not loop.last }}{% endfor -%}
    ) end
{%- endmacro %}

{#- The period of JAN/2024 or 013/2024, from 0 to 14. -#}
{% macro period_of(text) -%}
    case upper(left({{ text }}, 3))
        {%- for name in '000 JAN FEV MAR ABR MAI JUN JUL AGO SET OUT NOV DEZ 013 014'.split() %} when '{{ name }}' then {{ loop.index0 }}{% endfor %} end
{%- endmacro %}

{% macro year_of(text) -%}
    case when {{ text }} like '%/____' then cast(right({{ text }}, 4) as integer) end
{%- endmacro %}

{#- An aggregate: the group's value if it has only one. -#}
{% macro sole(value) -%}
    case when min({{ value }}) = max({{ value }}) then min({{ value }}) end
{%- endmacro %}
