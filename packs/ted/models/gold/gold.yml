version: 2

models:
  - name: ted_empenhos_plano_acao
    description: The movements of commitments that have a plan.
    columns:
      - name: ne_ccor
        tests: [not_null]
      - name: plano_acao
        tests:
          - not_null
          - relationships:
              arguments: { to: "ref('planos_acao_ted')", field: id_plano_acao }
    tests:
      - column_types:
          name: column_types_ted_empenhos_plano_acao
          config: { tags: [extended] }
          arguments:
            types:
              integer: [emissao_ano, emissao_periodo, ne_ccor_ano_emissao, plano_acao]
              date: [emissao_dia]
              money:
                [
                  despesas_empenhadas,
                  despesas_liquidadas,
                  despesas_pagas,
                  restos_a_pagar_inscritos,
                  restos_a_pagar_reinscritos,
                  restos_a_pagar_pagos,
                ]
              timestamptz: [dt_ingest]

  - name: ted_resumo_orcamentario
    description: For each plan, what was agreed, received, committed and paid.
    columns:
      - name: plano_acao
        tags: [extended]
        tests: [not_null, unique]
    tests:
      - column_types:
          name: column_types_ted_resumo_orcamentario
          config: { tags: [extended] }
          arguments:
            types:
              integer: [plano_acao]
              money:
                [
                  valor_firmado,
                  orcamento_recebido,
                  orcamento_devolvido,
                  orcamento_nao_classificado,
                  empenhado,
                  empenho_anulado,
                  despesas_liquidada,
                  despesas_pagas_exercicio,
                  despesas_pagas_rap,
                  restos_a_pagar,
                  financeiro_recebido,
                  financeiro_devolvido,
                  financeiro_cancelado,
                  financeiro_nao_classificado,
                ]
              timestamptz: [dt_ingest]

  - name: ted_valores_sem_plano
    description: The money that counts for no plan, and why.
    columns:
      - name: motivo
        tags: [extended]
        tests: [not_null]
