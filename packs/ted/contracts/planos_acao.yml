name: planos_acao
schema: transfere_gov
description: One receiver's plan under a programa, in practice one TED, from the Transferegov API.
mode: replace
extra_columns: drop # the service adds fields
key: id_plano_acao
keep: first
breaker: { tolerate: 5 }
columns:
  id_plano_acao: { type: integer, min: 0, max: 2147483647 }
  id_programa: { type: integer, references: programas }
  sigla_unidade_descentralizada: { type: text, optional: true }
  unidade_descentralizada: { type: text, optional: true }
  sigla_unidade_responsavel_execucao: { type: text, optional: true }
  unidade_responsavel_execucao: { type: text, optional: true }
  vl_total_plano_acao: { type: "decimal(15,2)", optional: true }
  dt_inicio_vigencia: { type: date, optional: true, min: { value: "1990-01-01", on_fail: warn } }
  dt_fim_vigencia: { type: date, optional: true, min: { value: "1990-01-01", on_fail: warn } }
  tx_objeto_plano_acao: { type: text, optional: true }
  tx_justificativa_plano_acao: { type: text, optional: true }
  in_forma_execucao_direta: { type: boolean, optional: true }
  in_forma_execucao_particulares: { type: boolean, optional: true }
  in_forma_execucao_descentralizada: { type: boolean, optional: true }
  tx_situacao_plano_acao: { type: text, optional: true }
  aa_ano_plano_acao: { type: integer, optional: true, min: 0, max: 9999 }
  vl_beneficiario_especifico: { type: "decimal(15,2)", optional: true }
  vl_chamamento_publico: { type: "decimal(15,2)", optional: true }
  sq_instrumento: { type: text, nullable: true }
  aa_instrumento: { type: integer, optional: true, min: 0, max: 9999 }
