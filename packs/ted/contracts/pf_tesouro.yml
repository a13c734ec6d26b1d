name: pf_tesouro
schema: siafi
description: Lines of cash transfers (PF), exported from Tesouro Gerencial.
mode: replace
read:
  encoding: windows-1252 # a UTF-16 or UTF-8 export says so in its byte order mark
  decimal: ","
  header_rows: 3
  skip_rows: Total
  subtotals: Total
breaker: { tolerate: 5 }
columns:
  emissao_mes:
    type: text
    optional: true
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
  ug_emitente: { type: text, optional: true, header: Emitente - UG }
  ug_emitente_descricao: { type: text, optional: true, follows: ug_emitente }
  ug_favorecido: { type: text, optional: true, header: Favorecido Doc. }
  ug_favorecido_descricao: { type: text, optional: true, follows: ug_favorecido }
  pf_evento: { type: text, optional: true, header: PF - Evento }
  pf_evento_descricao: { type: text, optional: true, follows: pf_evento }
  pf:
    type: text
    header: PF
    trim: true
    pattern: { value: '\d{15}PF\d{6}|''?-[89]', on_fail: warn }
  pf_inscricao: { type: text, nullable: true, header: PF - Inscrição }
  pf_acao: { type: text, optional: true, header: PF - Ação }
  pf_acao_descricao: { type: text, nullable: true, follows: pf_acao }
  pf_fonte_recursos: { type: text, optional: true, header: PF - Fonte Recursos }
  pf_fonte_recursos_descricao: { type: text, optional: true, follows: pf_fonte_recursos }
  doc_observacao: { type: text, optional: true, header: Doc - Observação }
  pf_valor_linha: { type: "decimal(15,2)", nullable: true, header: PF - Valor Linha }
rules:
  - name: exports_overlap
    description: two files hold the same transfer, which would count twice. Keep only the newer export
    aggregate: >-
      count(distinct (pf)) filter (where pf not like '%-9')
      = count(distinct (pf, dq_file)) filter (where pf not like '%-9')
