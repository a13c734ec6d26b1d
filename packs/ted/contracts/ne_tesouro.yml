name: ne_tesouro
schema: siafi
description: Movements of commitments (NE), exported from Tesouro Gerencial. A blank amount stays NULL.
mode: replace
read:
  encoding: windows-1252 # a UTF-16 or UTF-8 export says so in its byte order mark
  decimal: ","
  header_rows: 3
  skip_rows: Total
  subtotals: Total
breaker: { tolerate: 5 }
columns:
  programa_governo: { type: text, optional: true, header: [Programa Governo, Programa Governo Código] }
  programa_governo_descricao:
    { type: text, optional: true, follows: programa_governo, header: Programa Governo Nome }
  acao_governo: { type: text, optional: true, header: [Ação Governo, Ação Governo Código] }
  acao_governo_descricao: { type: text, optional: true, follows: acao_governo, header: Ação Governo Nome }
  emissao_mes:
    type: text
    nullable: true
    header: Emissão - Mês
    case: upper
    null_values: ["-8", "-9", "'-8", "'-9"]
    pattern: '(JAN|FEV|MAR|ABR|MAI|JUN|JUL|AGO|SET|OUT|NOV|DEZ|000|013|014)/\d{4}'
  emissao_dia:
    type: text # a date, or the opening or a closing period: 000/2024, 013/2024, 014/2024
    optional: true
    header: Emissão - Dia
    null_values: ["-8", "-9", "'-8", "'-9"]
    pattern: '(\d\d?/\d\d?|000|013|014)/\d{4}'
    sql:
      name: real_day
      value: emissao_dia not like '%/%/%' or try_strptime(emissao_dia, '%d/%m/%Y') is not null
  ne_ccor:
    type: text
    header: [NE CCor, NE CCor Número]
    trim: true
    pattern: { value: '\d{15}NE\d{6}|''?-[89]', on_fail: warn }
  ne_num_processo: { type: text, optional: true, header: NE - Núm. Processo }
  ne_info_complementar: { type: text, optional: true, header: NE - Informação Complementar }
  ne_ccor_descricao: { type: text, nullable: true, header: NE CCor - Descrição }
  doc_observacao: { type: text, optional: true, header: Doc - Observação }
  natureza_despesa: { type: text, optional: true, header: [Natureza Despesa, Natureza Despesa Código] }
  natureza_despesa_descricao:
    { type: text, optional: true, follows: natureza_despesa, header: Natureza Despesa Nome }
  ne_ccor_favorecido:
    {
      type: text,
      optional: true,
      header: [NE CCor - Favorecido, NE CCor - Favorecido Código, NE CCor - Favorecido Número],
      sensitive: true,
    }
  ne_ccor_favorecido_descricao:
    {
      type: text,
      optional: true,
      follows: ne_ccor_favorecido,
      header: NE CCor - Favorecido Nome,
      sensitive: true,
    }
  ne_ccor_ano_emissao:
    type: integer
    nullable: true
    header: NE CCor - Ano Emissão
    null_values: ["-8", "-9", "'-8", "'-9"]
    min: 1000
    max: 9999
  ptres: { type: text, optional: true, header: [PTRES, PTRES Código] }
  fonte_recursos_detalhada:
    {
      type: text,
      optional: true,
      header: [Item Informação, Fonte Recursos Detalhada, Fonte Recursos Detalhada Código],
    }
  fonte_recursos_detalhada_descricao:
    { type: text, optional: true, follows: fonte_recursos_detalhada, header: Fonte Recursos Detalhada Nome }
  despesas_empenhadas: { type: "decimal(15,2)", nullable: true, header: "29" }
  despesas_liquidadas: { type: "decimal(15,2)", nullable: true, header: "31" }
  despesas_pagas: { type: "decimal(15,2)", nullable: true, header: "34" }
  restos_a_pagar_inscritos: { type: "decimal(15,2)", optional: true, header: "50" }
  restos_a_pagar_pagos: { type: "decimal(15,2)", optional: true, header: "52" }
  # No model reads the rest of the 38-column report, but a subtotal can have its label there.
  ug_responsavel_codigo: { type: text, optional: true, header: UG Responsável Código }
  ug_responsavel_nome: { type: text, optional: true, header: UG Responsável Nome }
  plano_orcamentario_codigo_uo: { type: text, optional: true, header: Plano Orçamentário Código UO }
  plano_orcamentario_codigo_funcao: { type: text, optional: true, header: Plano Orçamentário Código Função }
  plano_orcamentario_codigo_subfuncao:
    { type: text, optional: true, header: Plano Orçamentário Código Subfunção }
  plano_orcamentario_codigo_programa:
    { type: text, optional: true, header: Plano Orçamentário Código Programa }
  plano_orcamentario_codigo_acao: { type: text, optional: true, header: Plano Orçamentário Código Ação }
  plano_orcamentario_codigo_po: { type: text, optional: true, header: Plano Orçamentário Código PO }
  plano_orcamentario_nome: { type: text, optional: true, header: Plano Orçamentário Nome }
  resultado_eof_codigo: { type: text, optional: true, header: Resultado EOF Código }
  resultado_eof_nome: { type: text, optional: true, header: Resultado EOF Nome }
  grupo_despesa: { type: text, optional: true, header: [Grupo Despesa Código Grupo, Grupo Despesa Código] }
  grupo_despesa_descricao:
    { type: text, optional: true, header: [Item Informação Código, Grupo Despesa Nome] }
  dotacao_atualizada: { type: "decimal(15,2)", optional: true, header: "13" }
rules:
  - name: commitment_has_year
    description: a commitment needs its year. Only an appropriation, whose ne_ccor is -9, has none
    column: ne_ccor_ano_emissao
    sql: ne_ccor_ano_emissao is not null or ne_ccor like '%-9'
  - name: exports_overlap
    description: two files hold the same commitment and day, which would count twice. Keep only the newer export
    aggregate: >-
      count(distinct (ne_ccor, emissao_mes, emissao_dia)) filter (where ne_ccor not like '%-9')
      = count(distinct (ne_ccor, emissao_mes, emissao_dia, dq_file)) filter (where ne_ccor not like '%-9')
