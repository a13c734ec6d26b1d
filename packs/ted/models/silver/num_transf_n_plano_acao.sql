-- The bridge: one row per SIAFI transfer number. One that several plans claim has no plan, and lists them.
{{ config(materialized='view') }}

with candidatos as (
    -- Route A: a note in SIAFI meets the same note in Transferegov.
    select {{ transfer_number('siafi.nc_transferencia') }} as num_transf, nota.id_plano_acao
    from {{ ref('nc_tesouro_mir') }} as siafi
    left join {{ ref('notas_de_credito_ted') }} as nota
        on nota.cd_ug_emitente_nota = left(siafi.nc, 6) and nota.tx_numero_nota = right(siafi.nc, 12)
    union
    -- Route B: the plan's own number.
    select {{ transfer_number('sq_instrumento') }}, id_plano_acao
    from {{ ref('planos_acao_ted') }}
)

select
    num_transf,
    {{ sole('id_plano_acao') }} as plano_acao,
    case
        when count(id_plano_acao) > 1 then string_agg(cast(id_plano_acao as text), ',' order by id_plano_acao)
    end as planos_em_conflito
from candidatos
where num_transf is not null
group by num_transf
