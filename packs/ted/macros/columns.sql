{#- The columns of a commitment that silver and gold keep from bronze. -#}
{% macro commitment_columns(inscribed='restos_a_pagar_inscritos', inscribed_again='restos_a_pagar_reinscritos') -%}
    emissao_mes, emissao_dia, emissao_ano, emissao_periodo,
    ne_ccor, ne_num_processo, ne_info_complementar, ne_ccor_descricao, doc_observacao,
    natureza_despesa, natureza_despesa_descricao, ne_ccor_favorecido, ne_ccor_favorecido_descricao,
    ne_ccor_ano_emissao, ptres, fonte_recursos_detalhada, fonte_recursos_detalhada_descricao,
    despesas_empenhadas, despesas_liquidadas, despesas_pagas,
    {{ inscribed }}, restos_a_pagar_pagos, dt_ingest, {{ inscribed_again }}
{%- endmacro %}

{#- The summary's measures: for each, the kind of document that it sums, the amount and which lines count. -#}
{% macro measures() -%}
    {{ return([
        ('orcamento_recebido', 'NC', 'valor_celula', "classe = 'recebido'"),
        ('orcamento_devolvido', 'NC', 'valor_celula', "classe = 'devolvido'"),
        ('orcamento_nao_classificado', 'NC', 'valor_celula', 'classe is null'),
        ('empenhado', 'NE', 'despesas_empenhadas', 'despesas_empenhadas > 0'),
        ('empenho_anulado', 'NE', '-despesas_empenhadas', 'despesas_empenhadas < 0'),
        ('despesas_liquidada', 'NE', 'despesas_liquidadas', 'true'),
        ('despesas_pagas_exercicio', 'NE', 'despesas_pagas', 'true'),
        ('despesas_pagas_rap', 'NE', 'restos_a_pagar_pagos', 'true'),
        ('restos_a_pagar', 'NE', 'restos_a_pagar_inscritos', 'true'),
        ('financeiro_recebido', 'PF', 'pf_valor_linha', "classe = 'recebido'"),
        ('financeiro_devolvido', 'PF', 'pf_valor_linha', "classe = 'devolvido'"),
        ('financeiro_cancelado', 'PF', 'pf_valor_linha', "classe = 'cancelado'"),
        ('financeiro_nao_classificado', 'PF', 'pf_valor_linha', 'classe is null'),
    ]) }}
{%- endmacro %}
