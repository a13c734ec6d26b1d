# Simples.zip: each company's entries into and exits from the Simples and MEI tax regimes. Some lie in the future.
name: dados_simples
version: 1
mode: replace
retain: { undo: 0 }
read:
  delimiter: ";"
  encoding: latin1
  header: false
  strip_nul: true
  date_format: "%Y%m%d"
key: [cnpj_basico]
keep:
  # The fullest copy wins, and then the earliest.
  order_by: >
    list_count([opcao_pelo_simples, opcao_pelo_mei])
    + list_count([data_opcao_pelo_simples, data_exclusao_do_simples, data_opcao_pelo_mei, data_exclusao_do_mei]) desc
breaker: { max_quarantined: 1%, max_shrink: 10% }

columns:
  cnpj_basico: { type: text, pattern: { value: "[0-9A-Z]{8}", on_fail: warn } }
  opcao_pelo_simples: &text { type: text, nullable: true }
  data_opcao_pelo_simples: &date
    type: { value: date, on_fail: nullify }
    nullable: true
    null_values: ["0", "00000000"]
  data_exclusao_do_simples: *date
  opcao_pelo_mei: *text
  data_opcao_pelo_mei: *date
  data_exclusao_do_mei: *date
