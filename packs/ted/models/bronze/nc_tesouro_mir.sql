-- One row per line of a credit note, with both layouts stacked. What a layout lacks is NULL.
with ate_2025 as (
    {{ read_raw(source('siafi', 'nc_tesouro_pre_2026'), {
        'programa_governo': 'text', 'programa_governo_descricao': 'text',
        'acao_governo': 'text', 'acao_governo_descricao': 'text',
        'nc': 'text', 'nc_transferencia': 'text',
        'nc_fonte_recursos': 'text', 'nc_fonte_recursos_descricao': 'text', 'ptres': 'text',
        'nc_evento': 'text', 'nc_evento_descricao': 'text',
        'nc_ug_responsavel': 'text', 'nc_ug_responsavel_descricao': 'text',
        'nc_natureza_despesa': 'text', 'nc_natureza_despesa_descricao': 'text',
        'nc_plano_interno': 'text', 'nc_plano_interno_descricao1': 'text', 'nc_plano_interno_descricao2': 'text',
        'favorecido_doc': 'text', 'favorecido_doc_descricao': 'text',
        'favorecido_municipio': 'text', 'favorecido_municipio_descricao': 'text',
        'nc_valor_linha': 'reais', 'movimento_liquido_moeda_origem': 'reais',
    }, optional=true) }}
),

desde_2026 as (
    {{ read_raw(source('siafi', 'nc_tesouro_pos__2026'), {
        'nc': 'text', 'nc_transferencia': 'text', 'fonte_codigo': 'text', 'fonte_nome': 'text', 'ptres': 'text',
        'tipo_nc': 'text', 'emitente_codigo': 'text', 'emitente_nome': 'text',
        'gnd_codigo': 'text', 'gnd_nome': 'text', 'pi_codigo': 'text', 'pi_nome': 'text',
        'favorecido_codigo': 'text', 'favorecido_nome': 'text', 'valor_celula': 'reais', 'total_lista': 'reais',
        'descricao': 'text', 'nc_item_detalhamento': 'text',
        'emissao_dia': 'text', 'emissao_mes': 'text', 'emissao_ano': 'integer', 'ro': 'text', 'dc': 'text',
        'esfera_orcamentaria_codigo': 'text', 'esfera_orcamentaria_nome': 'text',
    }, optional=true) }}
)

{#- Each column: its name, and what it is up to 2025 and from 2026. #}
{% set columns = [
    ('programa_governo', 'programa_governo', 'null'),
    ('programa_governo_descricao', 'programa_governo_descricao', 'null'),
    ('acao_governo', 'acao_governo', 'null'),
    ('acao_governo_descricao', 'acao_governo_descricao', 'null'),
    ('nc', 'nc', 'nc'),
    ('nc_transferencia', 'nc_transferencia', 'nc_transferencia'),
    ('nc_fonte_recursos', 'nc_fonte_recursos', 'fonte_codigo'),
    ('nc_fonte_recursos_descricao', 'nc_fonte_recursos_descricao', 'fonte_nome'),
    ('ptres', 'ptres', 'ptres'),
    ('nc_evento', 'nc_evento', 'null'),
    ('nc_evento_descricao', 'nc_evento_descricao', 'tipo_nc'),
    ('nc_ug_responsavel', 'nc_ug_responsavel', 'emitente_codigo'),
    ('nc_ug_responsavel_descricao', 'nc_ug_responsavel_descricao', 'emitente_nome'),
    ('nc_natureza_despesa', 'nc_natureza_despesa', 'gnd_codigo'),
    ('nc_natureza_despesa_descricao', 'nc_natureza_despesa_descricao', 'gnd_nome'),
    ('nc_plano_interno', 'nc_plano_interno', 'pi_codigo'),
    ('nc_plano_interno_descricao1', 'nc_plano_interno_descricao1', 'pi_nome'),
    ('nc_plano_interno_descricao2', 'nc_plano_interno_descricao2', 'null'),
    ('favorecido_doc', 'favorecido_doc', 'favorecido_codigo'),
    ('favorecido_doc_descricao', 'favorecido_doc_descricao', 'favorecido_nome'),
    ('favorecido_municipio', 'favorecido_municipio', 'null'),
    ('favorecido_municipio_descricao', 'favorecido_municipio_descricao', 'null'),
    ('valor_celula', 'nc_valor_linha', 'valor_celula'),
    ('movimento_liquido_moeda_origem', 'movimento_liquido_moeda_origem', 'total_lista'),
    ('dt_ingest', 'dt_ingest', 'dt_ingest'),
    ('descricao', 'null', 'descricao'),
    ('nc_item_detalhamento', 'null', 'nc_item_detalhamento'),
    ('emissao_dia', 'null', day_of('emissao_dia')),
    ('emissao_mes', 'null', 'emissao_mes'),
    ('emissao_ano', 'null', 'emissao_ano'),
    ('emissao_periodo', 'null', period_of('emissao_mes')),
    ('ro', 'null', 'ro'),
    ('dc', 'null', 'dc'),
    ('total_lista', 'cast(null as decimal(15,2))', 'total_lista'),
    ('esfera_orcamentaria_codigo', 'null', 'esfera_orcamentaria_codigo'),
    ('esfera_orcamentaria_nome', 'null', 'esfera_orcamentaria_nome'),
] %}

select {% for name, before, _ in columns %}{{ before }} as {{ name }}{{ ', ' if not loop.last }}{% endfor %}
from ate_2025
union all
select {{ columns | map('last') | join(', ') }}
from desde_2026
