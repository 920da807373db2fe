{{ config(indexes=[{'columns': ['order_id'], 'unique': true}], post_hook='analyze {{ this }}') }}

select order_id, customer_id, ordered_at::timestamptz, status, channel, country, postal_code, email, sku,
       quantity::bigint, unit_price::numeric(12,2), amount::numeric(12,2)
from {{ ref('judged') }} where is_valid
