# The work that every contender does: type 12 columns, apply these rules, keep the rejects, store the rest by key,
# and publish one aggregate.
name: bench
owner: bench
datasets:
  customers:
    source: {files: inbox/customers.csv}
    key: [customer_id]
    columns:
      customer_id: {type: text}
  orders:
    source: {files: "inbox/orders/{date}.csv"}
    key: [order_id]
    columns:
      order_id: {type: text}
      customer_id: {type: text, required: true, references: customers.customer_id}
      ordered_at: {type: timestamp, required: true}
      status: {type: text, values: [paid, shipped, cancelled]}
      channel: {type: text, values: [erp, web]}
      country: {type: text, required: true}
      postal_code: {type: text, pattern: '\d{5}'}
      email: {type: text, pattern: '[^@]+@[^@]+'}
      sku: {type: text}
      quantity: {type: integer, required: true, min: 1}
      unit_price: {type: "decimal(12,2)", required: true}
      amount: {type: "decimal(12,2)", required: true, min: 0}
    rules:
      - {name: amount_reconciles, check: amount = quantity * unit_price}
gold:
  daily_revenue:
    sql: select ordered_at::date as day, country, count(*) as orders, sum(amount) as revenue from orders group by 1, 2
    slice: day
