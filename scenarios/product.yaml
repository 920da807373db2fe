# The lab's product: every order from the ERP and the web shop, and the revenue that the company steers by.
name: sales
owner: sales-data  # Answers for whatever names no owner of its own.
timezone: UTC

datasets:
  customers:
    owner: crm
    # No {date} in the path: each file is the whole list, and a customer that it no longer has is deleted.
    source: {files: inbox/customers.csv}
    key: [customer_id]
    block_above: 5%
    columns:
      customer_id: {type: text}
      segment: {type: text, required: true, values: [consumer, business, public]}
      customer_since: {type: date, required: true}
      phone: {type: text, from: "Tel. no", sensitive: true}
    rules:
      - {name: phone_completeness, metric: "100.0 * count(phone) / count(*)", min: 97.5, severity: warning}

  orders:
    # Two sources, one dataset. {date} names the partition, and `_source` tells where a row came from.
    sources:
      erp:
        files: inbox/erp/{date}.csv
      web:
        files: inbox/web/{date}.csv
        from:  # The web shop has its own names.
          order_id: Order Number
          customer_id: Customer
          ordered_at: Created At
          quantity: Qty
          unit_price: Price
          amount: Total Price
          postal_code: Shipping Zip
          country: Shipping Country
    key: [order_id]
    version: updated_at  # Of two records with one key, the newer wins.
    block_above: 5%      # A few bad records are set aside; more than this means that the source is broken.

    # A rule written on its column has severity `error`: the record is quarantined, and the rest goes on.
    columns:
      order_id: {type: text}
      customer_id: {type: text, required: true, references: customers.customer_id}  # Held until the customer exists.
      ordered_at: {type: timestamp, required: true}
      updated_at: {type: timestamp, required: true}
      status: {type: text, required: true, clean: lower(status), values: [paid, shipped, cancelled]}
      sku: {type: text, required: true}
      quantity: {type: integer, required: true, min: 1}
      unit_price: {type: "decimal(12,2)", required: true, min: 0}
      amount: {type: "decimal(12,2)", required: true, min: 0}
      currency: {type: text, required: true, values: [EUR]}
      country: {type: text, required: true, values: [DE, ES, FR, IT]}
      postal_code: {type: text, required: true}
      email: {type: text, sensitive: true}  # Optional. Its values appear in no log, event or alert.

    rules:
      # warning: the row is tagged and goes on.
      - {name: email_format, column: email, pattern: '[^@ ]+@[^@ ]+', severity: warning, owner: crm}
      # error: the record is quarantined.
      - {name: postal_code_format, column: postal_code, pattern: '[0-9]{5}', owner: logistics}
      - {name: updated_after_ordered, check: updated_at >= ordered_at}
      # critical: nothing of the day reaches Silver.
      - {name: amount_reconciles, check: amount = quantity * unit_price, severity: critical, owner: finance}
      - {name: usual_volume, change: count(*), max_drop: 50%, severity: critical}

# Gold is built as a candidate. Consumers see it only once every rule below has run and passed.
gold:
  daily_revenue:
    owner: finance
    sql: gold/daily_revenue.sql
    slice: day  # Each day is versioned, and judged by `change`, on its own.
    rules:
      - {name: revenue_stable, change: sum(revenue), max_drop: 30%, severity: critical}
      # Any expectation of Great Expectations is a rule.
      - {name: one_row_a_day, expect: expect_column_values_to_be_unique, with: {column: day}}
      - {name: revenue_plausible, expect: expect_column_values_to_be_between, with: {column: revenue, min_value: 0}}

  segment_revenue:
    sql: gold/segment_revenue.sql
    slice: day
    rules:
      - name: every_order_counted
        query: select (select sum(orders) from segment_revenue) - (select sum(orders) from daily_revenue)
        min: 0
        max: 0
        severity: critical

# Who reads what, so that an alert can name its impact.
exposures:
  executive_dashboard: {reads: [daily_revenue], owner: sales-ops}
  campaign_planning: {reads: [segment_revenue], owner: marketing}
