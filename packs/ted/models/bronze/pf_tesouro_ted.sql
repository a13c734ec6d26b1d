-- One row per line of a cash transfer.
with raw as (
    {{ read_raw(source('siafi', 'pf_tesouro'), {
        'emissao_mes': 'text', 'emissao_dia': 'text',
        'ug_emitente': 'text', 'ug_emitente_descricao': 'text',
        'ug_favorecido': 'text', 'ug_favorecido_descricao': 'text',
        'pf_evento': 'text', 'pf_evento_descricao': 'text', 'pf': 'text', 'pf_inscricao': 'text',
        'pf_acao': 'text', 'pf_acao_descricao': 'text',
        'pf_fonte_recursos': 'text', 'pf_fonte_recursos_descricao': 'text',
        'doc_observacao': 'text', 'pf_valor_linha': 'reais',
    }, optional=true, is_report=true) }}
)

select
    emissao_mes,
    {{ day_of('emissao_dia') }} as emissao_dia,
    {{ year_of('emissao_mes') }} as emissao_ano,
    {{ period_of('emissao_mes') }} as emissao_periodo,
    ug_emitente,
    ug_emitente_descricao,
    ug_favorecido,
    ug_favorecido_descricao,
    pf_evento,
    pf_evento_descricao,
    pf,
    pf_inscricao,
    pf_acao,
    pf_acao_descricao,
    pf_fonte_recursos,
    pf_fonte_recursos_descricao,
    doc_observacao,
    pf_valor_linha,
    dt_ingest
from raw
