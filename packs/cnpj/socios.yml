# Socios0.zip to Socios9.zip: a row for each partner. There is no key, since masked CPFs clash and rows repeat.
name: socios
version: 1
mode: replace
retain: { undo: 0 }
read:
  delimiter: ";"
  encoding: latin1
  header: false
  strip_nul: true
  date_format: "%Y%m%d"
keep: first # the first of twin rows is not counted as repeated
indexes: [cnpj_basico, [cnpj_basico, identificador_de_socio, cnpj_cpf_do_socio]]
breaker: { max_quarantined: 1%, max_shrink: 10%, min_input_rows: 1 }

columns:
  cnpj_basico: { type: text, nullable: true, pattern: { value: "[0-9A-Z]{8}", on_fail: warn } }
  identificador_de_socio: &text { type: text, nullable: true }
  nome_socio: &personal { type: text, nullable: true, sensitive: true }
  cnpj_cpf_do_socio: *personal
  qualificacao_do_socio:
    <<: *text
    references: { value: qualificacoes_socios.codigo, on_fail: warn }
  data_entrada_sociedade:
    type: { value: date, on_fail: nullify }
    nullable: true
    null_values: ["0", "00000000"]
  pais:
    <<: *text
    pad: { width: 3, when: '[1-9]|\d\d' } # a bare 0 stays, because 000 is a real code
    references: { value: paises.codigo, on_fail: warn }
  representante_legal: *personal
  nome_do_representante: *personal
  qualificacao_do_representante_legal:
    <<: *text
    references: { value: qualificacoes_socios.codigo, on_fail: warn }
  faixa_etaria: *text

rules:
  - name: twin
    unique: [cnpj_basico, nome_socio, cnpj_cpf_do_socio, qualificacao_do_socio, data_entrada_sociedade]
    on_fail: warn
