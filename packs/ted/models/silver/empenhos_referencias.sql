-- What each movement's own text refers to: linking rules (a) to (e), and the citations that (f) and (h) look up.
-- A text that names several things gives them all, joined by commas.
{{ config(materialized='ephemeral') }}

{% set keyword = '(?:TED|TRANS?FERENCIA|TRANS?F|INSCRICAO|SIAFI)' %}
{% set gap = '[^A-Z0-9]+(?:N[OR]?[^A-Z0-9]*)?' %} {#- spaces and punctuation, then perhaps N, NO, Nº or NR #}
{% set acronym = '(?:[A-Z]{2,12}(?:/[A-Z]{2,12})?' ~ gap ~ ')?' %}
{% set short_number = '(?:[0-9]{1,5}(?:/[0-9]{2,4})?' ~ gap ~ ')?' %}

{#- 100001, 1ABCDE or 100.001. An amount such as 100.000,00 is taken whole, and so is too long. #}
{% set number = '([0-9]{6}|1[A-Z0-9]{5}|[0-9]{3}[.][0-9]{3}(?:[.,][0-9]+)*)' %}
{% set as_number = "case when length(found) <= 7 then replace(found, '.', '') end" %}

{#- 2025NC813591 or 2025NC81, perhaps after its UG and gestão. #}
{% set note = '(?:[0-9]{11})?([0-9]{4}NC[0-9]{1,6})' %}
{% set as_note = "left(found, 6) || lpad(substr(found, 7), 6, '0')" %}

{#- TED 012/24 is 12/2024. A date is taken whole, and left out. #}
{% set ted = 'TED' ~ gap ~ '([0-9]{1,5}/(?:[0-9]{4}|[0-9]{2})(?:/[0-9]+)?)' %}
{% set as_ted %}
    case when found not like '%/%/%' then ltrim(split_part(found, '/', 1), '0') || '/' || case
        when found like '%/____' then right(found, 4)
        when right(found, 2) <= '30' then '20' || right(found, 2)
        else '19' || right(found, 2)
    end end
{% endset %}

{% set opt_out = 'SEM +VINCULO|SEM +VINC[. ]*/ *TED|TED' ~ gap ~ 'S/[NV]O?' %}

{#- Texts repeat from one movement to the next, so each is read once. #}
{% set empenhos = ref('empenhos_tesouro_ted') %}

with descricoes as materialized (
    select
        ne_ccor_descricao,
        {{ mentions('texto', opt_out) }} as sem_vinculo,
        {{ cited('texto', keyword ~ gap ~ number, as_number) }} as numero,
        {{ cited('texto', note, as_note) }} as nc,
        {{ cited('texto', ted, as_ted) }} as numero_ted
    from {{ distinct_texts(empenhos, 'ne_ccor_descricao') }}
),

fontes as materialized (
    select
        fonte_recursos_detalhada_descricao,
        {{ cited('texto', keyword ~ gap ~ acronym ~ short_number ~ acronym ~ number, as_number) }} as numero
    from {{ distinct_texts(empenhos, 'fonte_recursos_detalhada_descricao') }}
),

observacoes as materialized (
    select
        doc_observacao,
        {{ cited('texto', keyword ~ gap ~ number, as_number) }} as numero,
        {{ cited('texto', ted, as_ted) }} as numero_ted
    from {{ distinct_texts(empenhos, 'doc_observacao') }}
)

select
    {{ commitment_columns() }},
    right({{ code('ne_ccor') }}, 12) as ne,
    left({{ code('ne_ccor') }}, 6) as orgao_id,
    coalesce(descricoes.sem_vinculo, false) as sem_vinculo,
    descricoes.numero as na_descricao,
    fontes.numero as na_fonte,
    case
        when ne_info_complementar ~ '^ *(?:[0-9]{3}[.]?[0-9]{3}|1[A-Za-z0-9]{5}) *$'
            then upper(trim(replace(ne_info_complementar, '.', '')))
    end as na_informacao,
    observacoes.numero as na_observacao,
    descricoes.nc,
    coalesce(descricoes.numero_ted, observacoes.numero_ted) as numero_ted_normalizado
from {{ empenhos }}
left join descricoes using (ne_ccor_descricao)
left join fontes using (fonte_recursos_detalhada_descricao)
left join (select * from observacoes where coalesce(numero, numero_ted) is not null) as observacoes using (doc_observacao)
