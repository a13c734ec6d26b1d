-- The movements of commitments that have a plan.
select
    {{ commitment_columns() }},
    ne,
    orgao_id,
    nc,
    num_transf,
    plano_acao
from {{ ref('empenhos_por_plano_acao') }}
where plano_acao is not null
