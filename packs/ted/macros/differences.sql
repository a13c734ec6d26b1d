{#- For a test: both rows, when two one-row queries disagree. -#}
{% macro differences(expected, actual) -%}
with expected as materialized ({{ expected }}), actual as materialized ({{ actual }})
select *
from (select 'expected' as side, * from expected union all select 'actual', * from actual) as sides
where exists (select * from expected except select * from actual)
{%- endmacro %}

{% macro commitment_totals(rows, inscribed='coalesce(restos_a_pagar_inscritos, restos_a_pagar_reinscritos)') -%}
select
    count(*) as linhas, sum(despesas_empenhadas) as empenhadas, sum(despesas_liquidadas) as liquidadas,
    sum(despesas_pagas) as pagas, sum({{ inscribed }}) as inscritos, sum(restos_a_pagar_pagos) as restos_pagos
from {{ rows }}
{%- endmacro %}
