-- Each kind of document summed apart, so that no join can multiply money. The other kinds' measures are NULL.
{% set documents = {
    'NC': ref('creditos_por_plano_acao'),
    'NE': ref('empenhos_por_plano_acao'),
    'PF': ref('repasses_por_plano_acao'),
} %}

{% for document, lines in documents.items() %}
select
    '{{ document }}' as documento,
    plano_acao,
    num_transf,
    motivo,
    count(*) as linhas,
    {%- for name, kind, amount, counts in measures() %}
    cast({% if kind == document %}coalesce(sum({{ amount }}) filter (where {{ counts }}), 0){% else %}null{% endif %} as decimal(15,2)) as {{ name }},
    {%- endfor %}
    max(dt_ingest) as dt_ingest
from {{ lines }}
group by plano_acao, num_transf, motivo
{{ 'union all' if not loop.last }}
{% endfor %}
