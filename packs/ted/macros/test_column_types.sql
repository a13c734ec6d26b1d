{#- Fails each column that is missing, or whose type is not the one that `types` gives it. Any other must be text. -#}
{% test column_types(model, types) %}
with expected (column_name, type) as (
    values {% for type, names in types.items() %}{% set last_type = loop.last %}{% for name in names -%}
        ('{{ name }}', '{{ type }}'){{ ', ' if not (last_type and loop.last) }}
    {%- endfor %}{% endfor %}
),

actual as (
    select
        cast(column_name as text) as column_name,
        case
            when lower(data_type) in ('varchar', 'character varying') then 'text'
            when lower(data_type) in ('numeric', 'decimal(15,2)') and numeric_precision = 15 and numeric_scale = 2 then 'money'
            when lower(data_type) = 'timestamp with time zone' then 'timestamptz'
            else lower(data_type)
        end as type
    from information_schema.columns
    where table_catalog = '{{ model.database }}' and table_schema = '{{ model.schema }}' and table_name = '{{ model.identifier }}'
)

select column_name, expected.type as expected, actual.type as actual
from expected
full join actual using (column_name)
where actual.type is distinct from coalesce(expected.type, 'text')
{% endtest %}
