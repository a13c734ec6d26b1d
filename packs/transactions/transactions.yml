# Good rows go to silver/transactions; the rest go to quarantine/transactions with their reasons.
name: transactions
schema: silver
version: 1
mode: replace # use append to add each file as a batch
extra_columns: refuse
key: [transaction_id]
breaker: { tolerate: 10 } # a small dirty file is split; past 10 bad rows, more than 10% publishes nothing

columns:
  transaction_id: { type: integer }
  customer_id: { type: text, pattern: '^[A-Z]{3}-\d{5}$' }
  amount:
    type: decimal(15,2)
    gt: 0
    zscore: { value: 3, name: check_anomalia_zscore } # one odd amount among ordinary ones
    drift: true # a whole batch in the wrong currency, which the z-score cannot see
  currency: { type: text, in: [BRL, USD, EUR] }
  created_at: { type: timestamp }
