version: 2

seeds:
  - name: eventos_ted
    description: >-
      Which way each event moves money. An NC is known by its event code or, from 2026, by its type; a PF by the
      first word of its action. Write names in capitals, without accents.
    config:
      column_types: { documento: text, evento: text, classe: text }
    columns:
      - name: evento
        tags: [extended]
        tests: [not_null, unique]
      - name: classe
        tags: [extended]
        tests:
          - not_null
          - accepted_values:
              arguments: { values: [recebido, devolvido, cancelado] }
