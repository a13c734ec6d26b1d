name: programacao_financeira
schema: transfere_gov
description: The cash transfers of each plan, from the Transferegov API.
mode: replace
extra_columns: drop # the service adds fields
key: id_programacao
keep: first
breaker: { tolerate: 5 }
columns:
  id_programacao: { type: integer, min: 0, max: 2147483647 }
  id_plano_acao: { type: integer, nullable: true, references: planos_acao }
  tp_pf_tipo_programacao: { type: text, optional: true }
  tx_minuta_programacao: { type: text, optional: true }
  tx_numero_programacao: { type: text, nullable: true }
  tx_situacao_programacao: { type: text, optional: true }
  tx_observacao_programacao: { type: text, optional: true }
  ug_emitente_programacao: { type: text, nullable: true }
  ug_favorecida_programacao: { type: text, optional: true }
  dh_recebimento_programacao: { type: timestamp, optional: true }
