-- One row per plan. A measure is NULL where the plan has no document of its kind.
with totais as (
    select
        plano_acao,
        {%- for name in measures() | map('first') %}
        cast(sum({{ name }}) as decimal(15,2)) as {{ name }},
        {%- endfor %}
        max(dt_ingest) as dt_ingest
    from {{ ref('totais_por_documento') }}
    where plano_acao is not null
    group by plano_acao
),

-- Another loader may have kept several loads of a plan or programa: the latest counts.
planos as (
    select * from (
        select *, row_number() over (partition by id_plano_acao order by dt_ingest desc nulls last, vl_total_plano_acao) as ordem
        from {{ ref('planos_acao_ted') }}
    ) as cargas
    where ordem = 1 and id_plano_acao is not null
),

programas as (
    select *, row_number() over (partition by id_programa order by dt_ingest desc nulls last, tx_nome_institucional_programa) as ordem
    from {{ ref('programas_ted') }}
),

numeros as (
    select plano_acao, string_agg(num_transf, ',' order by num_transf) as num_transf
    from {{ ref('num_transf_n_plano_acao') }}
    group by plano_acao
),

-- Code and description come from one line, so that they belong together.
governo as (
    select distinct on (plano_acao) plano_acao, programa_governo, programa_governo_descricao
    from {{ ref('creditos_por_plano_acao') }}
    where {{ code('programa_governo') }} is not null
    order by plano_acao, programa_governo desc, programa_governo_descricao
)

select
    coalesce(planos.id_plano_acao, totais.plano_acao) as plano_acao,
    numeros.num_transf,
    planos.sigla_unidade_descentralizada,
    programas.sigla_unidade_responsavel_acompanhamento,
    programas.tx_nome_institucional_programa,
    programas.tx_objetivo_programa,
    governo.programa_governo,
    governo.programa_governo_descricao,
    planos.vl_total_plano_acao as valor_firmado,
    {%- for name in measures() | map('first') %}
    totais.{{ name }},
    {%- endfor %}
    greatest(planos.dt_ingest, programas.dt_ingest, totais.dt_ingest) as dt_ingest
from planos
full join totais on totais.plano_acao = planos.id_plano_acao
left join programas on programas.id_programa = planos.id_programa and programas.ordem = 1
left join numeros on numeros.plano_acao = coalesce(planos.id_plano_acao, totais.plano_acao)
left join governo on governo.plano_acao = totais.plano_acao
