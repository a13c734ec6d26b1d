{{ config(tags=['extended']) }}

select id_plano_acao from {{ ref('planos_acao_ted') }} where id_plano_acao is not null
except
select plano_acao from {{ ref('ted_resumo_orcamentario') }}
