-- Every line of a cash transfer, with its class and its plan, or the reason why it has none (motivo).
with linhas as (
    select
        *,
        {{ transfer_number('pf_inscricao') }} as num_transf,
        split_part({{ plain('trim(pf_acao_descricao)') }}, ' ', 1) as evento
    from {{ ref('pf_tesouro_ted') }}
),

-- A PF's number is unique only within the UG that issued it.
programacoes as (
    select ug_emitente_programacao, tx_numero_programacao, {{ sole('id_plano_acao') }} as plano_acao
    from (
        {{ read_raw(source('transfere_gov', 'programacao_financeira'), {
            'id_plano_acao': 'integer', 'tx_numero_programacao': 'text', 'ug_emitente_programacao': 'text',
        }, optional=true) }}
    ) as raw
    group by ug_emitente_programacao, tx_numero_programacao
)

select
    linhas.pf,
    linhas.emissao_dia,
    linhas.evento,
    eventos.classe,
    linhas.pf_valor_linha,
    linhas.num_transf,
    coalesce(ponte.plano_acao, programacoes.plano_acao) as plano_acao,
    case
        when coalesce(ponte.plano_acao, programacoes.plano_acao) is not null then null
        when linhas.num_transf is null then 'sem_referencia'
        when ponte.planos_em_conflito is not null then 'conflito'
        else 'numero_desconhecido'
    end as motivo,
    linhas.dt_ingest
from linhas
left join {{ ref('num_transf_n_plano_acao') }} as ponte on ponte.num_transf = linhas.num_transf
left join programacoes
    on programacoes.ug_emitente_programacao = left(linhas.pf, 6)
    and programacoes.tx_numero_programacao = right(linhas.pf, 12)
left join {{ ref('eventos_ted') }} as eventos on eventos.documento = 'PF' and eventos.evento = linhas.evento
