select
    products.product_category,
    sum(items.price) as revenue,
    count(*) as items
from {{ ref('fct_order_items') }} as items
inner join {{ ref('dim_products') }} as products on items.product_id = products.product_id
where items.counts_as_revenue
group by products.product_category
