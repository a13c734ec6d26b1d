-- The money that counts for no plan, by kind of document, reason and transfer number.
select
    documento,
    motivo,
    num_transf,
    linhas,
    {{ measures() | map('first') | join(',\n    ') }},
    dt_ingest
from {{ ref('totais_por_documento') }}
where plano_acao is null
