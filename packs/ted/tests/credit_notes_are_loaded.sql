-- With no credit note at all, orcamento_recebido and orcamento_devolvido are NULL for every plan.
{{ config(tags=['extended'], severity='warn') }}

select 'no credit notes' as problema
where not exists (select 1 from {{ ref('nc_tesouro_mir') }})
