name: orders
key: [id]
columns:
  id: { type: integer }
  amount: { type: "decimal(12,2)", gt: 0 }
  cpf: { type: text, pattern: '\d{11}', sensitive: true }
