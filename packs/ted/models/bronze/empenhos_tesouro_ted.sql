-- One row per movement of a commitment, so ne_ccor repeats. A negative despesas_empenhadas is an annulment.
with raw as (
    {{ read_raw(source('siafi', 'ne_tesouro'), {
        'programa_governo': 'text', 'programa_governo_descricao': 'text',
        'acao_governo': 'text', 'acao_governo_descricao': 'text',
        'emissao_mes': 'text', 'emissao_dia': 'text',
        'ne_ccor': 'text', 'ne_num_processo': 'text', 'ne_info_complementar': 'text',
        'ne_ccor_descricao': 'text', 'doc_observacao': 'text',
        'natureza_despesa': 'text', 'natureza_despesa_descricao': 'text',
        'ne_ccor_favorecido': 'text', 'ne_ccor_favorecido_descricao': 'text',
        'ne_ccor_ano_emissao': 'integer', 'ptres': 'text',
        'fonte_recursos_detalhada': 'text', 'fonte_recursos_detalhada_descricao': 'text',
        'despesas_empenhadas': 'reais', 'despesas_liquidadas': 'reais', 'despesas_pagas': 'reais',
        'restos_a_pagar_inscritos': 'reais', 'restos_a_pagar_pagos': 'reais',
    }, is_report=true) }}
        -- Another loader may have kept a header.
        and trim(cast(ne_ccor_ano_emissao as text)) ~ '^\d{4}(?:\.0)?$'
)

select
    programa_governo,
    programa_governo_descricao,
    acao_governo,
    acao_governo_descricao,
    emissao_mes,
    {{ day_of('emissao_dia') }} as emissao_dia,
    coalesce({{ year_of('emissao_mes') }}, {{ year_of('emissao_dia') }}) as emissao_ano,
    {{ period_of('emissao_mes') }} as emissao_periodo,
    ne_ccor,
    case
        when ne_num_processo in ('-8', '-9', '''-8', '''-9') then ne_num_processo
        else replace(replace(replace(ne_num_processo, '.', ''), '/', ''), '-', '')
    end as ne_num_processo,
    ne_info_complementar,
    ne_ccor_descricao,
    doc_observacao,
    natureza_despesa,
    natureza_despesa_descricao,
    upper(ne_ccor_favorecido) as ne_ccor_favorecido,
    ne_ccor_favorecido_descricao,
    ne_ccor_ano_emissao,
    ptres,
    fonte_recursos_detalhada,
    fonte_recursos_detalhada_descricao,
    despesas_empenhadas,
    despesas_liquidadas,
    despesas_pagas,
    restos_a_pagar_inscritos,
    restos_a_pagar_pagos,
    dt_ingest
from raw
-- An appropriation is no commitment.
where coalesce(trim(ne_ccor), '') not in ('-9', '''-9')
