{{ config(unlogged=true) }}

select o.*, coalesce(
    order_id is not null and c.customer_id is not null and country is not null
    and coalesce(status in ('paid', 'shipped', 'cancelled'), true) and coalesce(channel in ('erp', 'web'), true)
    and coalesce(postal_code ~ '^\d{5}$', true) and coalesce(email ~ '^[^@]+@[^@]+$', true)
    and ordered_at ~ '^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d$'
    and case when quantity ~ '^\d+$' and unit_price ~ '^-?\d+(\.\d\d?)?$' and amount ~ '^\d+(\.\d\d?)?$'
             then quantity::bigint >= 1 and amount::numeric = quantity::bigint * unit_price::numeric end,
    false) as is_valid
from public.raw_orders o left join public.raw_customers c using (customer_id)
