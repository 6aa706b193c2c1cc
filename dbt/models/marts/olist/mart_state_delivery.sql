select
    coalesce(customers.customer_state, 'unknown') as customer_state,
    count(*) as orders,
    round(avg(orders.delivery_days), 4) as avg_delivery_days,
    count(*) filter (where orders.is_late) as late_orders
from {{ ref('fct_orders') }} as orders
inner join {{ ref('dim_customers') }} as customers on orders.customer_id = customers.customer_id
where orders.delivery_days is not null
group by 1
