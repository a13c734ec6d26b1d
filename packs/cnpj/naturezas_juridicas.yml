# Naturezas.zip: legal forms.
name: naturezas_juridicas
version: 1
mode: replace
retain: { undo: 0 }
read:
  delimiter: ";"
  encoding: latin1
  header: false
  strip_nul: true
key: [codigo]
keep: { order_by: descricao is null }

columns:
  codigo: { type: text, pattern: { value: '\d{4}', on_fail: warn } }
  descricao: { type: text, nullable: true }
