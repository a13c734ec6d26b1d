-- Unpaid restos a pagar are inscribed again each year. It is the same money, so a commitment's first year keeps
-- restos_a_pagar_inscritos, and later years move to restos_a_pagar_reinscritos.
{{ config(materialized='ephemeral') }}

select {{ commitment_columns(
    inscribed='cast(case when not reinscricao then restos_a_pagar_inscritos end as decimal(15,2)) as restos_a_pagar_inscritos',
    inscribed_again='cast(case when reinscricao then restos_a_pagar_inscritos end as decimal(15,2)) as restos_a_pagar_reinscritos',
) }}
from (
    select *, coalesce(emissao_ano > primeiro_ano, false) as reinscricao
    from {{ ref('empenhos_tesouro_ted') }}
    left join (
        select ne_ccor, min(emissao_ano) as primeiro_ano
        from {{ ref('empenhos_tesouro_ted') }}
        where restos_a_pagar_inscritos <> 0
        group by ne_ccor
    ) as primeiras using (ne_ccor)
) as movimentos
