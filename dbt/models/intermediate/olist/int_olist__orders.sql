{{ config(materialized='table') }}

-- Sorting makes Postgres cast each value once, and lets the facts join on a sorted table.
with orders as (
    select
        order_id,
        customer_id,
        order_status,
        order_purchase_timestamp,
        order_delivered_customer_date,
        order_estimated_delivery_date
    from {{ ref('stg_olist__orders') }}
    order by order_id
),

deliveries as (
    select
        *,
        -- A few canceled orders have a delivery date too.
        case when order_status = 'delivered' then order_delivered_customer_date end as delivered_at
    from orders
)

select
    order_id,
    customer_id,
    order_status,
    order_purchase_timestamp,
    order_delivered_customer_date,
    order_estimated_delivery_date,
    {{ date_key('order_purchase_timestamp') }} as order_purchase_date_key,
    (extract(epoch from delivered_at - order_purchase_timestamp) / 86400)::numeric(12, 6)
        as delivery_days,
    order_estimated_delivery_date::date - delivered_at::date as delivery_vs_estimate_days,
    order_status not in ('canceled', 'unavailable') as counts_as_revenue
from deliveries
