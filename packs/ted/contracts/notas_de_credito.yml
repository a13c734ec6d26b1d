name: notas_de_credito
schema: transfere_gov
description: The credit notes of each plan, from the Transferegov API. An unsent note has no number or date.
mode: replace
extra_columns: drop # the service adds fields
key: id_nota
keep: first
breaker: { tolerate: 5 }
columns:
  id_nota: { type: integer, min: 0, max: 2147483647 }
  id_plano_acao: { type: integer, nullable: true, references: planos_acao }
  tx_minuta_nota: { type: text, optional: true }
  tx_numero_nota: { type: text, nullable: true }
  dt_emissao_nota: { type: timestamp, optional: true }
  cd_gestao_emitente_nota: { type: text, optional: true }
  cd_gestao_favorecida_nota: { type: text, optional: true }
  cd_ug_emitente_nota: { type: text, nullable: true }
  cd_ug_favorecida_nota: { type: text, optional: true }
  tx_situacao_nota: { type: text, optional: true }
  tx_observacao_nota: { type: text, optional: true }
