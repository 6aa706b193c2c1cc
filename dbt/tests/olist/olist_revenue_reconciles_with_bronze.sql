-- Both revenue marts add up to what the raw files say, worked out here without the models.
with raw as (
    select coalesce(sum(items.price::numeric), 0) as revenue
    from {{ source('olist', 'order_items') }} as items
    where not exists (
        select 1
        from {{ source('olist', 'orders') }} as orders
        where
            orders.order_id = items.order_id
            and orders.order_status in ('canceled', 'unavailable')
    )
),

marts as (
    select
        'mart_category_revenue' as mart,
        coalesce(sum(revenue), 0) as revenue
    from {{ ref('mart_category_revenue') }}
    union all
    select
        'mart_monthly_revenue' as mart,
        coalesce(sum(revenue), 0) as revenue
    from {{ ref('mart_monthly_revenue') }}
)

select
    marts.mart,
    marts.revenue as found,
    raw.revenue as expected
from marts
cross join raw
where marts.revenue <> raw.revenue
