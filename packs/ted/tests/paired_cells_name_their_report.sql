-- A note with no transfer number can be in both reports. When all its cells come in identical pairs, and the raw table
-- has no relatorio, they may be two copies of the note, though they are counted as equal items.
{{ config(tags=['extended'], severity='warn') }}

select nc, origem
from (
    select nc, origem, nc_transferencia, count(*) as vezes
    from {{ ref('nc_tesouro_mir') }}
    where layout = 'celulas' and {{ may_mix_reports() }}
    group by nc, origem, dc, ptres, {{ line_columns() }}
) as celulas
group by nc, origem
having bool_and(vezes % 2 = 0 and {{ code('nc_transferencia') }} is null)
