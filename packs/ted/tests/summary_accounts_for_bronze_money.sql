-- Every cent in bronze, less its repeats, is either in a plan's row or in the money without a plan.
{{ config(tags=['extended']) }}

{% set in_bronze %}
select
    (select coalesce(sum(valor), 0) from {{ ref('nc_por_origem') }} where contada) as creditos,
    (select coalesce(sum(pf_valor_linha), 0) from {{ ref('pf_tesouro_ted') }}) as repasses,
    coalesce(sum(despesas_empenhadas), 0) as empenhadas,
    coalesce(sum(despesas_liquidadas), 0) as liquidadas,
    coalesce(sum(despesas_pagas), 0) as pagas,
    coalesce(sum(restos_a_pagar_inscritos), 0)
        - (select coalesce(sum(restos_a_pagar_reinscritos), 0) from {{ ref('empenhos_por_plano_acao') }}) as inscritos,
    coalesce(sum(restos_a_pagar_pagos), 0) as restos_pagos
from {{ ref('empenhos_tesouro_ted') }}
{% endset %}

{% set names = measures() | map('first') | join(', ') %}
{% set in_gold %}
select
    coalesce(sum(orcamento_recebido + orcamento_devolvido + orcamento_nao_classificado), 0),
    coalesce(sum(financeiro_recebido + financeiro_devolvido + financeiro_cancelado + financeiro_nao_classificado), 0),
    coalesce(sum(empenhado - empenho_anulado), 0),
    coalesce(sum(despesas_liquidada), 0),
    coalesce(sum(despesas_pagas_exercicio), 0),
    coalesce(sum(restos_a_pagar), 0),
    coalesce(sum(despesas_pagas_rap), 0)
from (
    select {{ names }} from {{ ref('ted_resumo_orcamentario') }}
    union all
    select {{ names }} from {{ ref('ted_valores_sem_plano') }}
) as gold
{% endset %}

{{ differences(in_bronze, in_gold) }}
