-- Each line of a credit note, once, with its class and its plan, or the reason why it counts for none (motivo).
{{ check_credit_notes(ref('nc_por_origem')) }}

with contadas as (
    select
        bronze.*,
        copia.repeticoes,
        row_number() over mesma_linha as ordem,
        count(*) over (mesma_linha rows between unbounded preceding and unbounded following) as vezes
    from {{ ref('nc_tesouro_mir') }} as bronze
    join (select nc as nota, origem, dc as lado, repeticoes from {{ ref('nc_por_origem') }} where contada) as copia
        on coalesce(copia.nota, '') = coalesce(bronze.nc, '') and copia.origem = bronze.origem
    where bronze.dc is null or bronze.dc = copia.lado
    -- Of a crossed line's rows, the one with an entry of the same value is the likeliest to have its PTRES.
    window mesma_linha as (
        partition by nc, bronze.origem, {{ line_columns() }}
        order by abs(valor_celula - abs(movimento_liquido_moeda_origem)), {{ entry_columns() }}
    )
),

linhas as (
    select
        *,
        {{ transfer_number('nc_transferencia') }} as num_transf,
        -- The 2026 layout has no event code, only the note's type. The ledger layout has only a sign.
        coalesce({{ code('nc_evento') }}, {{ plain('trim(nc_evento_descricao)') }}) as evento,
        case
            when layout = 'contabil' and movimento_liquido_moeda_origem < 0 then 'devolvido'
            when layout = 'contabil' then 'recebido'
        end as classe_do_sinal
    from contadas
    where ordem * repeticoes <= vezes
),

julgadas as (
    select
        linhas.*,
        coalesce(linhas.classe_do_sinal, eventos.classe) as classe,
        ponte.plano_acao,
        case
            when linhas.num_transf is null then 'sem_referencia'
            when {{ code('linhas.ptres') }} is null then 'sem_ptres'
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
