version: 2

models:
  - name: programas_ted
    description: What a federal body offers to fund.
    columns:
      - name: id_programa
        tests: [not_null, unique]
    tests:
      - column_types:
          name: column_types_programas_ted
          config: { tags: [extended] }
          arguments:
            types:
              integer: [id_programa, aa_ano_programa]
              boolean:
                [
                  in_grupo_investimento_obra,
                  in_grupo_investimento_servico,
                  in_grupo_investimento_equipamento,
                  in_beneficiario_especifico,
                  in_chamamento_publico,
                ]
              date:
                [
                  dt_recebimento_plano_beneficiario_inicio,
                  dt_recebimento_plano_beneficiario_fim,
                  dt_recebimento_plano_chamamento_inicio,
                  dt_recebimento_plano_chamamento_fim,
                ]
              timestamptz: [dt_ingest]

  - name: planos_acao_ted
    description: One receiver's plan under a programa; in practice, one TED.
    columns:
      - name: id_plano_acao
        tests: [not_null, unique]
      - name: id_programa
        tests:
          - not_null
          - relationships:
              arguments: { to: "ref('programas_ted')", field: id_programa }
    tests:
      - column_types:
          name: column_types_planos_acao_ted
          config: { tags: [extended] }
          arguments:
            types:
              integer: [id_plano_acao, id_programa, aa_ano_plano_acao, aa_instrumento]
              money: [vl_total_plano_acao, vl_beneficiario_especifico, vl_chamamento_publico]
              boolean:
                [in_forma_execucao_direta, in_forma_execucao_particulares, in_forma_execucao_descentralizada]
              date: [dt_inicio_vigencia, dt_fim_vigencia]
              timestamptz: [dt_ingest]

  - name: empenhos_tesouro_ted
    description: The movements of commitments (NE).
    columns:
      - name: ne_ccor
        tests: [not_null]
      - name: emissao_periodo
        description: The month, or 0 for the opening period and 13 or 14 for a closing one. Those have no emissao_dia.
    tests:
      - column_types:
          name: column_types_empenhos_tesouro_ted
          config: { tags: [extended] }
          arguments:
            types:
              integer: [emissao_ano, emissao_periodo, ne_ccor_ano_emissao]
              date: [emissao_dia]
              money:
                [
                  despesas_empenhadas,
                  despesas_liquidadas,
                  despesas_pagas,
                  restos_a_pagar_inscritos,
                  restos_a_pagar_pagos,
                ]
              timestamptz: [dt_ingest]

  - name: nc_tesouro_mir
    description: The raw rows of credit notes (NC), in all layouts. Do not sum them, since the reports repeat money.
    tests:
      - column_types:
          name: column_types_nc_tesouro_mir
          config: { tags: [extended] }
          arguments:
            types:
              integer: [emissao_ano, emissao_periodo]
              date: [emissao_dia]
              money: [valor_celula, movimento_liquido_moeda_origem, total_lista]
              timestamptz: [dt_ingest]

  - name: pf_tesouro_ted
    description: The lines of cash transfers (PF).
    tests:
      - column_types:
          name: column_types_pf_tesouro_ted
          config: { tags: [extended] }
          arguments:
            types:
              integer: [emissao_ano, emissao_periodo]
              date: [emissao_dia]
              money: [pf_valor_linha]
              timestamptz: [dt_ingest]
