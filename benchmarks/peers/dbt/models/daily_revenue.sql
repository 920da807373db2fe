{{ config(schema='published') }}

select ordered_at::date as day, country, count(*) as orders, sum(amount) as revenue from {{ ref('orders') }} group by 1, 2
