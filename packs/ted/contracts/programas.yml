name: programas
schema: transfere_gov
description: What federal bodies offer to fund, from the Transferegov API.
mode: replace
extra_columns: drop # the service adds fields
key: id_programa
keep: first
breaker: { tolerate: 5 }
columns:
  id_programa: { type: integer, min: 0, max: 2147483647 }
  tx_codigo_programa: { type: text, optional: true }
  aa_ano_programa: { type: integer, optional: true, min: 0, max: 9999 }
  tx_situacao_programa: { type: text, optional: true }
  tx_nome_programa: { type: text, optional: true }
  sigla_unidade_descentralizadora: { type: text, optional: true }
  unidade_descentralizadora: { type: text, optional: true }
  sigla_unidade_responsavel_acompanhamento: { type: text, optional: true }
  unidade_responsavel_acompanhamento: { type: text, optional: true }
  tx_nome_institucional_programa: { type: text, optional: true }
  tx_objetivo_programa: { type: text, optional: true }
  tx_descricao_programa: { type: text, optional: true }
  in_grupo_investimento_obra: { type: boolean, optional: true }
  in_grupo_investimento_servico: { type: boolean, optional: true }
  in_grupo_investimento_equipamento: { type: boolean, optional: true }
  in_autoriza_subdescentralizacao_outro: { type: text, optional: true }
  in_autoriza_realizacao_despesas: { type: text, optional: true }
  in_autoriza_execucao_creditos_descentralizada: { type: text, optional: true }
  in_beneficiario_especifico: { type: boolean, optional: true }
  in_chamamento_publico: { type: boolean, optional: true }
  dt_recebimento_plano_beneficiario_inicio: { type: date, optional: true }
  dt_recebimento_plano_beneficiario_fim: { type: date, optional: true }
  dt_recebimento_plano_chamamento_inicio: { type: date, optional: true }
  dt_recebimento_plano_chamamento_fim: { type: date, optional: true }
