name: nc_tesouro_pre_2026
schema: siafi
description: Lines of credit notes (NC) up to 2025, sent and received, exported from Tesouro Gerencial.
mode: replace
read:
  encoding: windows-1252 # a UTF-16 or UTF-8 export says so in its byte order mark
  decimal: ","
  header_rows: 3
  skip_rows: Total
breaker: { tolerate: 5 }
columns:
  programa_governo: { type: text, nullable: true, header: Programa Governo }
  programa_governo_descricao: { type: text, nullable: true, follows: programa_governo }
  acao_governo: { type: text, nullable: true, header: Ação Governo }
  acao_governo_descricao: { type: text, nullable: true, follows: acao_governo }
  nc:
    type: text
    header: NC
    trim: true
    pattern: { value: '\d{15}NC\d{6}|-[89]', on_fail: warn }
  nc_transferencia: { type: text, nullable: true, header: NC - Transferência }
  nc_fonte_recursos: { type: text, nullable: true, header: NC - Fonte Recursos }
  nc_fonte_recursos_descricao: { type: text, nullable: true, follows: nc_fonte_recursos }
  ptres: { type: text, nullable: true, header: [PTRES, NC - PTRES] }
  nc_evento: { type: text, nullable: true, header: NC - Evento }
  nc_evento_descricao: { type: text, nullable: true, follows: nc_evento }
  nc_ug_responsavel: { type: text, nullable: true, header: NC - UG Responsável }
  nc_ug_responsavel_descricao: { type: text, nullable: true, follows: nc_ug_responsavel }
  nc_natureza_despesa: { type: text, nullable: true, header: NC - Natureza Despesa }
  nc_natureza_despesa_descricao: { type: text, nullable: true, follows: nc_natureza_despesa }
  nc_plano_interno: { type: text, nullable: true, header: NC - Plano Interno }
  nc_plano_interno_descricao1: { type: text, nullable: true, follows: nc_plano_interno }
  nc_plano_interno_descricao2: { type: text, nullable: true, follows: nc_plano_interno_descricao1 }
  favorecido_doc: { type: text, nullable: true, header: Favorecido Doc. }
  favorecido_doc_descricao: { type: text, nullable: true, follows: favorecido_doc }
  favorecido_municipio: { type: text, nullable: true, header: Favorecido - Município }
  favorecido_municipio_descricao: { type: text, nullable: true, follows: favorecido_municipio }
  nc_valor_linha: { type: "decimal(15,2)", nullable: true, header: NC - Valor Linha }
  movimento_liquido_moeda_origem:
    { type: "decimal(15,2)", nullable: true, header: Movim. Líquido - Moeda Origem }
rules:
  # A note with no transfer number counts for no plan, and may be in the reports of both sent and received notes.
  - name: exports_overlap
    description: two files hold the same note, which would count twice. Keep only the newer export
    aggregate: >-
      count(distinct (nc)) filter (where nc_transferencia <> '-8')
      = count(distinct (nc, dq_file)) filter (where nc_transferencia <> '-8')
