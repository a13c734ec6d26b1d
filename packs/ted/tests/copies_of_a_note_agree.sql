-- Two files give a note different values or signs, so the total depends on which one counts.
-- Keep only the newer export of each report, and put "enviadas" or "recebidas" in each file's name.
{{ config(tags=['extended']) }}

select contada.nc, contada.origem, contada.valor, outra.origem as outra_origem, outra.valor as outro_valor
from {{ ref('nc_por_origem') }} as contada
join {{ ref('nc_por_origem') }} as outra on outra.nc = contada.nc and not outra.contada
where contada.contada
    and (contada.valor <> outra.valor or contada.saldo <> outra.saldo)
    and not coalesce(contada.relatorio = 'enviadas' and outra.relatorio = 'recebidas', false)
