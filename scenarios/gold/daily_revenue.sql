select ordered_at::date as day, count(*) as orders, sum(amount) as revenue
from orders
where status <> 'cancelled'
group by 1
