name: nc_tesouro_pos__2026
schema: siafi
description: Cells of credit notes (NC) from 2026 on, exported from Tesouro Gerencial.
mode: replace
read:
  encoding: windows-1252 # a UTF-16 or UTF-8 export says so in its byte order mark
  decimal: ","
  header_rows: 3
  skip_rows: Total
  subtotals: Total
breaker: { tolerate: 5 }
columns:
  emissao_dia:
    type: text # a date, or the opening or a closing period: 000/2024, 013/2024, 014/2024
    optional: true
    header: [NC - Dia Emissão, Emissão - Dia]
    null_values: ["-8", "-9", "'-8", "'-9"]
    pattern: '(\d\d?/\d\d?|000|013|014)/\d{4}'
    sql:
      name: real_day
      value: emissao_dia not like '%/%/%' or try_strptime(emissao_dia, '%d/%m/%Y') is not null
  nc:
    type: text
    header: NC
    trim: true
    pattern: { value: '\d{15}NC\d{6}|''?-[89]', on_fail: warn }
  emitente_codigo: { type: text, optional: true, header: Emitente - UG }
  emitente_nome: { type: text, optional: true, follows: emitente_codigo }
  ptres: { type: text, nullable: true, header: [PTRES, NC Célula - PTRES] }
  fonte_codigo: { type: text, optional: true, header: [NC Célula - Fonte Recurso Det., NC Célula - Fonte] }
  fonte_nome: { type: text, optional: true, follows: fonte_codigo }
  natureza_codigo: { type: text, optional: true, header: NC Célula - Natureza Despesa }
  natureza_nome: { type: text, optional: true, follows: natureza_codigo }
  gnd_codigo: { type: text, optional: true, header: NC Célula - Grupo Despesa }
  gnd_nome: { type: text, optional: true, follows: gnd_codigo }
  pi_codigo: { type: text, optional: true, header: NC Célula - Plano Interno }
  pi_nome: { type: text, optional: true, follows: pi_codigo }
  descricao: { type: text, optional: true, header: NC - Descrição }
  ugr_codigo: { type: text, optional: true, header: NC Célula - UG Responsável }
  ugr_nome: { type: text, optional: true, follows: ugr_codigo }
  tipo_nc: { type: text, nullable: true, header: NC - Operação (Tipo) }
  nc_item_detalhamento: { type: text, optional: true, header: NC Item - Detalhamento }
  favorecido_codigo: { type: text, optional: true, header: Favorecido Doc. }
  favorecido_nome: { type: text, optional: true, follows: favorecido_codigo }
  ro: { type: text, optional: true, header: RO }
  nc_transferencia: { type: text, nullable: true, header: NC - Transferência }
  dc: { type: text, nullable: true, header: [NC Célula - Tipo, D/C] }
  item_total: { type: "decimal(15,2)", optional: true, header: NC Item - Total }
  total_lista: { type: "decimal(15,2)", optional: true, header: NC - Total Lista }
  valor_celula: { type: "decimal(15,2)", nullable: true, header: NC Célula - Valor }
  esfera_orcamentaria_codigo:
    { type: text, optional: true, header: [NC Célula - Esfera Orçamentária, Esfera Orçamentária] }
  esfera_orcamentaria_nome: { type: text, optional: true, follows: esfera_orcamentaria_codigo }
  emissao_ano:
    type: integer
    optional: true
    header: [NC - Ano Emissão, Emissão - Ano]
    null_values: ["-8", "-9", "'-8", "'-9"]
    min: 1000
    max: 9999
  emissao_mes:
    type: text
    optional: true
    header: Emissão - Mês
    case: upper
    null_values: ["-8", "-9", "'-8", "'-9"]
    pattern: '(JAN|FEV|MAR|ABR|MAI|JUN|JUL|AGO|SET|OUT|NOV|DEZ|000|013|014)/\d{4}'
  # A note can be in both the sent and the received report, and the models count one copy.
  relatorio: { type: text, optional: true }
  arquivo: { type: text, derive: dq_source }
