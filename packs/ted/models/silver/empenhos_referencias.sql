-- What each movement's own text refers to: linking rules (a) to (e), and the citations that (f), (h) and (i) look up.
-- A text that names several things gives them all, joined by commas.
{{ config(materialized='ephemeral') }}

{% set keyword = '(?:TED|TRANS?FERENCIA|TRANSFEREGOV|TRANS?F|INSCRICAO|SIAFI)' %}
{% set gap = '[^A-Z0-9]+(?:N[OR]?[^A-Z0-9]*)?' %} {#- spaces and punctuation, then perhaps N, NO, Nº or NR #}
{% set acronym = '(?:[A-Z]{2,12}(?:/[A-Z]{2,12})?' ~ gap ~ ')?' %}
{% set short_number = '(?:[0-9]{1,5}(?:/[0-9]{2,4})?' ~ gap ~ ')?' %}

{#- After these words, SIAFI introduces a unit's code. #}
{% set unit = '(?:UG|UGE|UGR|UASG|UNIDADE GESTORA)[^A-Z0-9]+'
    ~ '(?:(?:NO|COD|CODIGO|EMITENTE|EXECUTORA|FAVORECIDA|RESPONSAVEL)[^A-Z0-9]+)*SIAFI[0-9]*' %}

{#- 100001, 1ABCDE, 7AAXYZ or 100.001. An amount such as 100.000,00 or 100000,00 is taken whole, and so is too long. #}
{% set number = '([0-9]{6}(?:,[0-9]{2})?|[17][A-Z0-9]{5}|[0-9]{3}[.][0-9]{3}(?:[.,][0-9]+)*)' %}
{% set as_number = "case when length(found) <= 7 then replace(found, '.', '') end" %}

{#- TED Nº 100001, TED100001 or TED 11/2026 (7AAXYZ). #}
{% set transfer = keyword ~ '(?:' ~ gap ~ '(?:' ~ acronym ~ '[0-9]{1,5}[/-][0-9]{2,4} *[(] *)?)?' ~ number %}

{#- 2025NC813591 or 2025NC81, perhaps after its UG and gestão. #}
{% set note = '(?:[0-9]{11})?([0-9]{4}NC[0-9]{1,6})' %}
{% set as_note = "left(found, 6) || lpad(substr(found, 7), 6, '0')" %}

{#- The commitment that this one continues: 990106/2024NE000007, or its whole number. #}
{% set origin = '(?:EMPENHO|NE) +(?:DE +)?ORIGEM' ~ gap ~ '([0-9]{6}(?:/|/?[0-9]{5}/?)[0-9]{4}NE[0-9]{6})' %}
{% set as_origin = "left(found, 6) || '/' || right(found, 12)" %}

{#- TED 012/24, TED 12-2024 and TED MIR 12/2024 are 12/2024. With no year, a number needs three digits, and must be no year itself.
    A date or an amount is taken whole, and left out; so is a month after a word that is no acronym, as in TED ATE 12/2024. #}
{% set ted = 'TED' ~ gap ~ '((?:[A-Z]{2,5}' ~ gap ~ ')?[0-9]{1,5}(?:[/-](?:[0-9]{4}|[0-9]{2})(?:[/-][0-9]{2,4})?|(?:[.,][0-9]+)*))' %}
{% set digits = "ltrim(replace(regexp_replace(found, '^[^0-9]+', ''), '-', '/'), '0')" %}
{% set as_ted %}
    case
        when found ~ '^(?:DE|EM|ATE|DESDE|PARA|MES|REF|LEI|ITEM|NF|OF|PROC)[^A-Z].*$' then null
        when found ~ '^[^0-9]*[0-9]+[/-][0-9]{4}$' then {{ digits }}
        when found ~ '^[^0-9]*[0-9]+[/-](?:[0-2][0-9]|30)$' then replace({{ digits }}, '/', '/20')
        when found ~ '^[0-9]+[/-][0-9]{2}$' then replace({{ digits }}, '/', '/19')
        when found ~ '^(?:19|20)[0-9]{2}$' then null
        when found ~ '^0*[1-9][0-9]{2,}$' then {{ digits }}
    end
{% endset %}

{% set opt_out = 'SEM +VINCULO|SEM +VINC[. ]*/ *TED|TED' ~ gap ~ 'S/[NV]O?' %}

{#- Texts repeat from one movement to the next, so each is read once. #}
{% set empenhos = ref('empenhos_tesouro_ted') %}

with descricoes as materialized (
    select
        ne_ccor_descricao,
        {{ mentions('texto', opt_out) }} as sem_vinculo,
        {{ cited('texto', transfer, as_number) }} as numero,
        {{ cited('texto', note, as_note) }} as nc,
        {{ cited('texto', origin, as_origin) }} as origem,
        {{ cited('texto', ted, as_ted) }} as numero_ted
    from {{ distinct_texts(empenhos, 'ne_ccor_descricao', unit) }}
),

fontes as materialized (
    select
        fonte_recursos_detalhada_descricao,
        {{ cited('texto', keyword ~ '(?:' ~ gap ~ acronym ~ short_number ~ acronym ~ ')?' ~ number, as_number) }} as numero
    from {{ distinct_texts(empenhos, 'fonte_recursos_detalhada_descricao', unit) }}
),

observacoes as materialized (
    select
        doc_observacao,
        {{ cited('texto', transfer, as_number) }} as numero,
        {{ cited('texto', origin, as_origin) }} as origem,
        {{ cited('texto', ted, as_ted) }} as numero_ted
    from {{ distinct_texts(empenhos, 'doc_observacao', unit) }}
)

select
    {{ commitment_columns() }},
    right({{ code('ne_ccor') }}, 12) as ne,
    left({{ code('ne_ccor') }}, 6) as orgao_id,
    coalesce(descricoes.sem_vinculo, false) as sem_vinculo,
    descricoes.numero as na_descricao,
    fontes.numero as na_fonte,
    case
        when ne_info_complementar ~ '^ *(?:[0-9]{3}[.]?[0-9]{3}|[17][A-Za-z0-9]{5}) *$'
            then upper(trim(replace(ne_info_complementar, '.', '')))
    end as na_informacao,
    observacoes.numero as na_observacao,
    descricoes.nc,
    coalesce(descricoes.origem, observacoes.origem) as empenho_de_origem,
    coalesce(descricoes.numero_ted, observacoes.numero_ted) as numero_ted_normalizado
from {{ ref('empenhos_inscricoes') }} as movimentos
left join descricoes using (ne_ccor_descricao)
left join fontes using (fonte_recursos_detalhada_descricao)
left join (select * from observacoes where coalesce(numero, origem, numero_ted) is not null) as observacoes using (doc_observacao)
