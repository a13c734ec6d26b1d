version: 2

models:
  - name: num_transf_n_plano_acao
    description: The plan of each SIAFI transfer number.
    columns:
      - name: num_transf
        tags: [extended]
        tests: [not_null, unique]

  - name: empenhos_por_plano_acao
    description: Every movement of a commitment, with its plan or the reason why it has none.
    columns:
      - name: ne_ccor
        tests: [not_null]
      - name: plano_acao
        tests:
          - relationships:
              arguments: { to: "ref('planos_acao_ted')", field: id_plano_acao }
      - name: orgao_id
        description: The UG that issued the commitment.
      - name: referencia
        description: What the winning rule found; several things, joined by commas, when it is ambiguous.
    tests:
      - column_types:
          name: column_types_empenhos_por_plano_acao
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

  - name: nc_por_origem
    description: Each copy of a credit note, by file or report, and whether it is the one that counts.

  - name: creditos_por_plano_acao
    description: Each line of a credit note, once, with its class and plan.
    columns:
      - name: classe
        description: From the seed eventos_ted. An event that is not there has none, and this test warns of it.
        tests:
          - not_null:
              config: { tags: [extended], severity: warn, where: plano_acao is not null }

  - name: repasses_por_plano_acao
    description: Every line of a cash transfer, with its class and plan.
    columns:
      - name: classe
        description: From the seed eventos_ted. An event that is not there has none, and this test warns of it.
        tests:
          - not_null:
              config: { tags: [extended], severity: warn, where: plano_acao is not null }
