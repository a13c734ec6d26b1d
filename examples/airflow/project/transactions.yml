name: transactions
schema: silver
key: [transaction_id]
columns:
  transaction_id: { type: integer }
  amount: { type: "decimal(15,2)", gt: 0, drift: true }
  currency: { type: text, in: [BRL, USD, EUR] }
breaker: { max_quarantined: 25% }
