-- Restos a pagar that are inscribed again are the same money: at most the earlier inscription less what was paid since.
-- Inscriptions without a year cannot be put in order, so a commitment may have only one.
{{ config(tags=['extended']) }}

with anos as (
    select
        ne_ccor,
        emissao_ano,
        count(nullif(restos_a_pagar_inscritos, 0)) as inscricoes,
        sum(restos_a_pagar_inscritos) as inscrito,
        coalesce(sum(restos_a_pagar_pagos), 0) as pago
    from {{ ref('empenhos_tesouro_ted') }}
    where restos_a_pagar_inscritos <> 0 or restos_a_pagar_pagos <> 0
    group by ne_ccor, emissao_ano
),

acumulados as (
    select
        *,
        sum(pago) over (partition by ne_ccor order by emissao_ano) - pago as pago_antes,
        sum(inscricoes) over (partition by ne_ccor) as todas
    from anos
),

saldos as (
    select *, lag(inscrito + pago_antes) over (partition by ne_ccor order by emissao_ano) - pago_antes as saldo
    from acumulados
    where inscricoes > 0
)

select ne_ccor, emissao_ano, inscrito, saldo
from saldos
where inscrito > saldo or (emissao_ano is null and todas > 1)
