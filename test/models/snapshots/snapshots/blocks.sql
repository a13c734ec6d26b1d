{% snapshot by_time %}
{{ config(strategy='timestamp', unique_key='id', updated_at='changed') }}
select * from {{ ref('items') }}
{% endsnapshot %}

{% snapshot by_all %}
{{ config(strategy='check', unique_key="id || '-' || shop", check_cols='all', invalidate_hard_deletes=true) }}
select * from {{ ref('items') }} -- ends in a comment
{% endsnapshot %}
