# Estabelecimentos0.zip to Estabelecimentos9.zip: a row for each head office and branch.
name: estabelecimentos
version: 1
mode: replace
retain: { undo: 0 }
read:
  delimiter: ";"
  encoding: latin1
  header: false
  strip_nul: true
  date_format: "%Y%m%d"
key: [cnpj_basico, cnpj_ordem, cnpj_dv]
keep:
  # The fullest copy wins, and then the earliest.
  order_by: >
    list_count([identificador_matriz_filial::text, nome_fantasia, situacao_cadastral,
      data_situacao_cadastral::text, motivo_situacao_cadastral, nome_cidade_exterior, pais,
      data_inicio_atividade::text, cnae_fiscal_principal, cnae_fiscal_secundaria, tipo_logradouro, logradouro,
      numero, complemento, bairro, cep, uf, municipio, ddd_1, telefone_1, ddd_2, telefone_2, ddd_fax, fax,
      correio_eletronico, situacao_especial, data_situacao_especial::text]) desc
indexes: [uf, municipio, situacao_cadastral, cnae_fiscal_principal]
breaker:
  max_quarantined: 1%
  max_shrink: 1% # closed companies stay in the register, so it only grows
  min_input_rows: 1 # no shard is empty

columns:
  cnpj_basico: { type: text, pattern: { value: "[0-9A-Z]{8}", on_fail: warn } }
  cnpj_ordem: { type: text, pattern: { value: "[0-9A-Z]{4}", on_fail: warn } }
  cnpj_dv: { type: text, pattern: { value: '\d\d', on_fail: warn } }
  identificador_matriz_filial: { type: { value: integer, on_fail: nullify }, nullable: true }
  nome_fantasia: &text { type: text, nullable: true }
  situacao_cadastral: *text
  data_situacao_cadastral: &date
    type: { value: date, on_fail: nullify }
    nullable: true
    null_values: ["0", "00000000"]
  motivo_situacao_cadastral:
    <<: *text
    references: { value: motivos.codigo, on_fail: warn }
  nome_cidade_exterior: *text
  pais:
    <<: *text
    pad: { width: 3, when: '[1-9]|\d\d' } # a bare 0 stays, because 000 is a real code
    references: { value: paises.codigo, on_fail: warn }
  data_inicio_atividade:
    <<: *date
    min: { value: 1900-01-01, on_fail: warn }
  cnae_fiscal_principal:
    <<: *text
    references: { value: cnaes.codigo, on_fail: warn }
  cnae_fiscal_secundaria: *text
  tipo_logradouro: *text
  logradouro: *text
  numero: *text
  complemento: *text
  bairro: *text
  cep:
    <<: *text
    pad: { width: 8, when: '\d{7}' }
    pattern: { value: '\d{8}', on_fail: warn }
    not_in: { value: ["00000000"], name: sentinel, on_fail: warn }
  uf:
    <<: *text
    in:
      value:
        [
          AC,
          AL,
          AM,
          AP,
          BA,
          CE,
          DF,
          ES,
          GO,
          MA,
          MG,
          MS,
          MT,
          PA,
          PB,
          PE,
          PI,
          PR,
          RJ,
          RN,
          RO,
          RR,
          RS,
          SC,
          SE,
          SP,
          TO,
          EX,
        ]
      on_fail: warn
  municipio:
    <<: *text
    references: { value: municipios.codigo, on_fail: warn }
  ddd_1: *text
  telefone_1: *text
  ddd_2: *text
  telefone_2: *text
  ddd_fax: *text
  fax: *text
  correio_eletronico: { type: text, nullable: true, sensitive: true }
  situacao_especial: *text
  data_situacao_especial: *date

rules:
  - name: status_before_start
    description: has a status dated before its start
    sql: data_situacao_cadastral >= data_inicio_atividade
    on_fail: warn
