-- What counts of a note is no more than one side of one of its copies.
{{ config(tags=['extended']) }}

select nc, contado, maior_copia
from (select nc, sum(valor_celula) as contado from {{ ref('creditos_por_plano_acao') }} group by nc) as contados
join (select nc, max(valor) as maior_copia from {{ ref('nc_por_origem') }} group by nc) as copias using (nc)
where contado > maior_copia and {{ code('nc') }} is not null
