-- A deleted customer's orders stay, and so still count.
select o.ordered_at::date as day, o._source as channel, coalesce(c.segment, 'former') as segment,
       count(*) as orders, sum(o.amount) as revenue
from orders o
left join customers c using (customer_id)
where o.status <> 'cancelled'
group by 1, 2, 3
