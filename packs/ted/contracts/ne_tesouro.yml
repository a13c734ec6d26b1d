name: ne_tesouro
schema: siafi
description: Movements of commitments (NE), exported from Tesouro Gerencial. A blank amount stays NULL.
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
  emissao_mes:
    type: text
    nullable: true
    header: Emissão - Mês
    case: upper
    null_values: ["-8", "-9"]
    pattern: '(JAN|FEV|MAR|ABR|MAI|JUN|JUL|AGO|SET|OUT|NOV|DEZ|000|013|014)/\d{4}'
  emissao_dia:
    type: text # a date, or the opening or a closing period: 000/2024, 013/2024, 014/2024
    nullable: true
    header: Emissão - Dia
    null_values: ["-8", "-9"]
    pattern: '(\d\d?/\d\d?|000|013|014)/\d{4}'
    sql:
      name: real_day
      value: emissao_dia not like '%/%/%' or try_strptime(emissao_dia, '%d/%m/%Y') is not null
  ne_ccor:
    type: text
    header: NE CCor
    trim: true
    pattern: { value: '\d{15}NE\d{6}|-[89]', on_fail: warn }
  ne_num_processo: { type: text, nullable: true, header: NE - Núm. Processo }
  ne_info_complementar: { type: text, nullable: true, header: NE - Informação Complementar }
  ne_ccor_descricao: { type: text, nullable: true, header: NE CCor - Descrição }
  doc_observacao: { type: text, nullable: true, header: Doc - Observação }
  natureza_despesa: { type: text, nullable: true, header: Natureza Despesa }
  natureza_despesa_descricao: { type: text, nullable: true, follows: natureza_despesa }
  ne_ccor_favorecido: { type: text, nullable: true, header: NE CCor - Favorecido, sensitive: true }
  ne_ccor_favorecido_descricao: { type: text, nullable: true, follows: ne_ccor_favorecido, sensitive: true }
  ne_ccor_ano_emissao: { type: integer, header: NE CCor - Ano Emissão, min: 1000, max: 9999 }
  ptres: { type: text, nullable: true, header: PTRES }
  fonte_recursos_detalhada:
    { type: text, nullable: true, header: [Item Informação, Fonte Recursos Detalhada] }
  fonte_recursos_detalhada_descricao: { type: text, nullable: true, follows: fonte_recursos_detalhada }
  despesas_empenhadas: { type: "decimal(15,2)", nullable: true, header: "29" }
  despesas_liquidadas: { type: "decimal(15,2)", nullable: true, header: "31" }
  despesas_pagas: { type: "decimal(15,2)", nullable: true, header: "34" }
  restos_a_pagar_inscritos: { type: "decimal(15,2)", optional: true, header: "50" }
  restos_a_pagar_pagos: { type: "decimal(15,2)", optional: true, header: "52" }
rules:
  - name: exports_overlap
    description: two files hold the same commitment and day, which would count twice. Keep only the newer export
    aggregate: >-
      count(distinct (ne_ccor, emissao_dia)) filter (where ne_ccor <> '-9')
      = count(distinct (ne_ccor, emissao_dia, dq_file)) filter (where ne_ccor <> '-9')
