name: nc_tesouro_pre_2026
schema: siafi
description: Credit notes (NC) up to 2025, sent and received, exported from Tesouro Gerencial.
mode: replace
read:
  encoding: windows-1252 # a UTF-16 or UTF-8 export says so in its byte order mark
  decimal: ","
  header_rows: 3
  skip_rows: Total
  subtotals: Total
breaker: { tolerate: 5 }
columns:
  programa_governo: { type: text, optional: true, header: Programa Governo }
  programa_governo_descricao: { type: text, optional: true, follows: programa_governo }
  acao_governo: { type: text, optional: true, header: Ação Governo }
  acao_governo_descricao: { type: text, optional: true, follows: acao_governo }
  nc:
    type: text
    header: NC
    trim: true
    pattern: { value: '\d{15}NC\d{6}|''?-[89]', on_fail: warn }
  nc_transferencia: { type: text, nullable: true, header: NC - Transferência }
  ptres: { type: text, nullable: true, header: [PTRES, NC - PTRES] }
  fonte_recursos: { type: text, optional: true, header: [Fonte Recursos, Fonte Recursos Detalhada] }
  fonte_recursos_descricao: { type: text, optional: true, follows: fonte_recursos }
  ug_responsavel: { type: text, optional: true, header: UG Responsável }
  ug_responsavel_descricao: { type: text, optional: true, follows: ug_responsavel }
  natureza_despesa: { type: text, optional: true, header: Natureza Despesa }
  natureza_despesa_descricao: { type: text, optional: true, follows: natureza_despesa }
  plano_interno: { type: text, optional: true, header: [PI, Plano Interno] }
  plano_interno_descricao: { type: text, optional: true, follows: plano_interno }
  # Only the crossed layout has the note's own attributes and line values.
  nc_fonte_recursos: { type: text, optional: true, header: NC - Fonte Recursos }
  nc_fonte_recursos_descricao: { type: text, optional: true, follows: nc_fonte_recursos }
  nc_evento: { type: text, optional: true, header: NC - Evento }
  nc_evento_descricao: { type: text, optional: true, follows: nc_evento }
  nc_ug_responsavel: { type: text, optional: true, header: NC - UG Responsável }
  nc_ug_responsavel_descricao: { type: text, optional: true, follows: nc_ug_responsavel }
  nc_natureza_despesa: { type: text, optional: true, header: NC - Natureza Despesa }
  nc_natureza_despesa_descricao: { type: text, optional: true, follows: nc_natureza_despesa }
  nc_plano_interno: { type: text, optional: true, header: NC - Plano Interno }
  nc_plano_interno_descricao1: { type: text, optional: true, follows: nc_plano_interno }
  nc_plano_interno_descricao2: { type: text, optional: true, follows: nc_plano_interno_descricao1 }
  favorecido_doc: { type: text, optional: true, header: Favorecido Doc. }
  favorecido_doc_descricao: { type: text, optional: true, follows: favorecido_doc }
  favorecido_municipio: { type: text, optional: true, header: Favorecido - Município }
  favorecido_municipio_descricao: { type: text, optional: true, follows: favorecido_municipio }
  nc_valor_linha: { type: "decimal(15,2)", optional: true, header: NC - Valor Linha }
  movimento_liquido_moeda_origem:
    { type: "decimal(15,2)", nullable: true, header: Movim. Líquido - Moeda Origem }
  # A note can be in both the sent and the received report, and the models count one copy.
  relatorio: { type: text, optional: true }
  arquivo: { type: text, derive: dq_source }
