-- From 2026 a note lists its cells as ORIGEM and again as DESTINO, and only one side is counted.
{{ config(tags=['extended']) }}

select nc, origem, min(valor) as menor, max(valor) as maior
from (
    select nc, origem, coalesce(sum(valor_celula), 0) as valor
    from {{ ref('nc_tesouro_mir') }}
    where dc is not null
    group by nc, origem, dc
) as lados
group by nc, origem
having min(valor) <> max(valor)
