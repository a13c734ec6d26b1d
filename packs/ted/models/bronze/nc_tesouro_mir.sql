-- One row per raw row of a credit note, with all layouts stacked. What a layout lacks is NULL.
-- The same money can be here several times: creditos_por_plano_acao has it once.
{% set until_2025 = {
    'programa_governo': 'text', 'programa_governo_descricao': 'text',
    'acao_governo': 'text', 'acao_governo_descricao': 'text',
    'nc': 'text', 'nc_transferencia': 'text', 'ptres': 'text',
    'fonte_recursos': 'text', 'fonte_recursos_descricao': 'text',
    'ug_responsavel': 'text', 'ug_responsavel_descricao': 'text',
    'natureza_despesa': 'text', 'natureza_despesa_descricao': 'text',
    'plano_interno': 'text', 'plano_interno_descricao': 'text',
    'nc_fonte_recursos': 'text', 'nc_fonte_recursos_descricao': 'text',
    'nc_evento': 'text', 'nc_evento_descricao': 'text',
    'nc_ug_responsavel': 'text', 'nc_ug_responsavel_descricao': 'text',
    'nc_natureza_despesa': 'text', 'nc_natureza_despesa_descricao': 'text',
    'nc_plano_interno': 'text', 'nc_plano_interno_descricao1': 'text', 'nc_plano_interno_descricao2': 'text',
    'favorecido_doc': 'text', 'favorecido_doc_descricao': 'text',
    'favorecido_municipio': 'text', 'favorecido_municipio_descricao': 'text',
    'nc_valor_linha': 'reais', 'movimento_liquido_moeda_origem': 'reais',
    'relatorio': 'text', 'arquivo': 'text',
} %}
{% set since_2026 = {
    'nc': 'text', 'nc_transferencia': 'text', 'fonte_codigo': 'text', 'fonte_nome': 'text', 'ptres': 'text',
    'tipo_nc': 'text', 'emitente_codigo': 'text', 'emitente_nome': 'text',
    'natureza_codigo': 'text', 'natureza_nome': 'text', 'gnd_codigo': 'text', 'gnd_nome': 'text',
    'pi_codigo': 'text', 'pi_nome': 'text',
    'favorecido_codigo': 'text', 'favorecido_nome': 'text', 'valor_celula': 'reais', 'total_lista': 'reais',
    'descricao': 'text', 'nc_item_detalhamento': 'text',
    'emissao_dia': 'text', 'emissao_mes': 'text', 'emissao_ano': 'integer', 'ro': 'text', 'dc': 'text',
    'esfera_orcamentaria_codigo': 'text', 'esfera_orcamentaria_nome': 'text',
    'relatorio': 'text', 'arquivo': 'text',
} %}

with ate_2025 as (
    select
        *,
        -- Any attribute of the note's own lines crosses them with its ledger entries.
        nc_valor_linha is not null
            or coalesce(nc_evento, nc_fonte_recursos, nc_ug_responsavel, nc_natureza_despesa, nc_plano_interno) is not null
            as cruzado
    from (
        {{ read_reports([source('siafi', 'nc_tesouro_ate_2025'), source('siafi', 'nc_tesouro_pre_2026')], until_2025) }}
    ) as raw
),

desde_2026 as (
    {{ read_reports([source('siafi', 'nc_tesouro_desde_2026'), source('siafi', 'nc_tesouro_pos__2026')], since_2026) }}
)

{#- Each column: its name, and what it is up to 2025 and from 2026. #}
{% set columns = [
    ('programa_governo', 'programa_governo', 'null'),
    ('programa_governo_descricao', 'programa_governo_descricao', 'null'),
    ('acao_governo', 'acao_governo', 'null'),
    ('acao_governo_descricao', 'acao_governo_descricao', 'null'),
    ('nc', 'nc', 'nc'),
    ('nc_transferencia', 'nc_transferencia', 'nc_transferencia'),
    ('nc_fonte_recursos', 'coalesce(nc_fonte_recursos, fonte_recursos)', 'fonte_codigo'),
    ('nc_fonte_recursos_descricao', 'coalesce(nc_fonte_recursos_descricao, fonte_recursos_descricao)', 'fonte_nome'),
    ('ptres', 'ptres', 'ptres'),
    ('nc_evento', 'nc_evento', 'null'),
    ('nc_evento_descricao', 'nc_evento_descricao', 'tipo_nc'),
    ('nc_ug_responsavel', 'coalesce(nc_ug_responsavel, ug_responsavel)', 'emitente_codigo'),
    ('nc_ug_responsavel_descricao', 'coalesce(nc_ug_responsavel_descricao, ug_responsavel_descricao)', 'emitente_nome'),
    ('nc_natureza_despesa', 'coalesce(nc_natureza_despesa, natureza_despesa)', 'coalesce(natureza_codigo, gnd_codigo)'),
    ('nc_natureza_despesa_descricao', 'coalesce(nc_natureza_despesa_descricao, natureza_despesa_descricao)', 'coalesce(natureza_nome, gnd_nome)'),
    ('nc_plano_interno', 'coalesce(nc_plano_interno, plano_interno)', 'pi_codigo'),
    ('nc_plano_interno_descricao1', 'coalesce(nc_plano_interno_descricao1, plano_interno_descricao)', 'pi_nome'),
    ('nc_plano_interno_descricao2', 'nc_plano_interno_descricao2', 'null'),
    ('favorecido_doc', 'favorecido_doc', 'favorecido_codigo'),
    ('favorecido_doc_descricao', 'favorecido_doc_descricao', 'favorecido_nome'),
    ('favorecido_municipio', 'favorecido_municipio', 'null'),
    ('favorecido_municipio_descricao', 'favorecido_municipio_descricao', 'null'),
    ('valor_celula', 'cast(case when cruzado then nc_valor_linha else abs(movimento_liquido_moeda_origem) end as decimal(15,2))', 'valor_celula'),
    ('movimento_liquido_moeda_origem', 'movimento_liquido_moeda_origem', 'total_lista'),
    ('dt_ingest', 'dt_ingest', 'dt_ingest'),
    ('descricao', 'null', 'descricao'),
    ('nc_item_detalhamento', 'null', 'nc_item_detalhamento'),
    ('emissao_dia', 'null', day_of('emissao_dia')),
    ('emissao_mes', 'null', 'emissao_mes'),
    ('emissao_ano', 'null', 'coalesce(emissao_ano, ' ~ year_of('emissao_dia') ~ ')'),
    ('emissao_periodo', 'null', 'coalesce(' ~ period_of('emissao_mes') ~ ', cast(extract(month from ' ~ day_of('emissao_dia') ~ ') as integer))'),
    ('ro', 'null', 'ro'),
    ('dc', 'null', code('dc')),
    ('total_lista', 'cast(null as decimal(15,2))', 'total_lista'),
    ('esfera_orcamentaria_codigo', 'null', 'esfera_orcamentaria_codigo'),
    ('esfera_orcamentaria_nome', 'null', 'esfera_orcamentaria_nome'),
    ('layout', "case when cruzado then 'cruzado' else 'contabil' end", "'celulas'"),
    ('relatorio', report_kind(), report_kind()),
    ('origem', "concat_ws(' ', tabela, relatorio, arquivo)", "concat_ws(' ', tabela, relatorio, arquivo)"),
] %}

select {% for name, before, _ in columns %}{{ before }} as {{ name }}{{ ', ' if not loop.last }}{% endfor %}
from ate_2025
union all
select {{ columns | map('last') | join(', ') }}
from desde_2026
