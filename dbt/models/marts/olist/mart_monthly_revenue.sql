select
    date_trunc('month', order_purchase_timestamp)::date as month,
    sum(price) as revenue,
    count(*) as items
from {{ ref('fct_order_items') }}
where counts_as_revenue
group by 1
