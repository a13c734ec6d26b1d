sources:
  - name: silver
    tables:
      - name: transactions

models:
  - name: daily_totals
    columns:
      - name: total
        data_tests: [not_null]
