# Empresas0.zip to Empresas9.zip: a row for each company, by the first eight characters of its CNPJ.
name: empresas
version: 1
mode: replace
retain: { undo: 0 }
read:
  delimiter: ";"
  encoding: latin1
  header: false
  strip_nul: true
  decimal: ","
key: [cnpj_basico]
keep:
  # The source repeats some companies as an empty stub, which must lose wherever it stands.
  order_by: >
    razao_social is null,
    list_count([natureza_juridica, qualificacao_responsavel, capital_social::text, porte,
      ente_federativo_responsavel]) desc
breaker:
  max_quarantined: 1%
  max_shrink: 1% # closed companies stay in the register, so it only grows
  min_input_rows: 1 # no shard is empty

columns:
  cnpj_basico: { type: text, pattern: { value: "[0-9A-Z]{8}", on_fail: warn } }
  razao_social: { type: text, nullable: true, sensitive: true } # a sole trader's holds a whole CPF
  natureza_juridica:
    type: text
    nullable: true
    references: { value: naturezas_juridicas.codigo, on_fail: warn }
  qualificacao_responsavel:
    type: text
    nullable: true
    references: { value: qualificacoes_socios.codigo, on_fail: warn }
  capital_social:
    type: { value: "decimal(18,2)", on_fail: nullify }
    nullable: true
    min: { value: 0, on_fail: warn }
    not_in: { value: [999999999999], name: sentinel, on_fail: warn }
  porte: { type: text, nullable: true }
  ente_federativo_responsavel: { type: text, nullable: true }
