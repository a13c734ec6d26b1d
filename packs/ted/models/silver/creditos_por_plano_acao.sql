-- Every line of a credit note, with its class and its plan, or the reason why it counts for none (motivo).
with linhas as (
    select
        *,
        {{ transfer_number('nc_transferencia') }} as num_transf,
        -- The 2026 layout has no event code, only the note's type.
        coalesce({{ code('nc_evento') }}, {{ plain('trim(nc_evento_descricao)') }}) as evento,
        -- It may also list the same money twice: in the cell that it leaves and in the one that it enters.
        dc <> min(dc) over (partition by nc) as contrapartida
    from {{ ref('nc_tesouro_mir') }}
),

julgadas as (
    select
        linhas.*,
        eventos.classe,
        ponte.plano_acao,
        case
            when linhas.num_transf is null then 'sem_referencia'
            when {{ code('linhas.ptres') }} is null then 'sem_ptres'
            when linhas.contrapartida then 'contrapartida'
            when ponte.planos_em_conflito is not null then 'conflito'
            when ponte.plano_acao is null then 'numero_desconhecido'
        end as motivo
    from linhas
    left join {{ ref('num_transf_n_plano_acao') }} as ponte on ponte.num_transf = linhas.num_transf
    left join {{ ref('eventos_ted') }} as eventos on eventos.documento = 'NC' and eventos.evento = linhas.evento
)

select
    nc,
    emissao_dia,
    ptres,
    programa_governo,
    programa_governo_descricao,
    evento,
    classe,
    valor_celula,
    num_transf,
    case when motivo is null then plano_acao end as plano_acao,
    motivo,
    dt_ingest
from julgadas
