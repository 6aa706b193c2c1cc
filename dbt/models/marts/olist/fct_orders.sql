with item_totals as (
    select
        order_id,
        count(*) as item_count,
        sum(price) as items_value,
        sum(freight_value) as freight_value
    from {{ ref('stg_olist__order_items') }}
    group by order_id
),

paid_by_type as (
    select
        order_id,
        payment_type,
        sum(payment_value) as amount
    from {{ ref('stg_olist__order_payments') }}
    group by order_id, payment_type
),

payments as (
    select distinct on (order_id)
        order_id,
        payment_type as main_payment_type,
        sum(amount) over (partition by order_id) as amount_paid
    from paid_by_type
    order by order_id asc, amount desc, payment_type asc
),

latest_reviews as (
    select distinct on (order_id)
        order_id,
        review_score
    from {{ ref('stg_olist__order_reviews') }}
    order by
        order_id asc,
        coalesce(review_answer_timestamp, review_creation_date) desc nulls last,
        review_id asc
),

order_numbers as (
    select
        orders.order_id,
        row_number() over (
            partition by customers.customer_unique_id
            order by orders.order_purchase_timestamp, orders.order_id
        ) as customer_order_number
    from {{ ref('int_olist__orders') }} as orders
    inner join {{ ref('stg_olist__customers') }} as customers
        on orders.customer_id = customers.customer_id
)

select
    orders.order_id,
    orders.customer_id,
    orders.order_purchase_date_key,
    orders.order_status,
    orders.order_purchase_timestamp,
    orders.order_delivered_customer_date,
    orders.order_estimated_delivery_date,
    coalesce(item_totals.item_count, 0)::integer as item_count,
    coalesce(item_totals.items_value, 0.00) as items_value,
    coalesce(item_totals.freight_value, 0.00) as freight_value,
    coalesce(item_totals.items_value + item_totals.freight_value, 0.00) as order_value,
    coalesce(payments.amount_paid, 0.00) as amount_paid,
    payments.main_payment_type,
    latest_reviews.review_score,
    orders.delivery_days,
    orders.delivery_vs_estimate_days,
    orders.delivery_vs_estimate_days < 0 as is_late,
    orders.counts_as_revenue,
    order_numbers.customer_order_number::integer as customer_order_number
from {{ ref('int_olist__orders') }} as orders
left join item_totals on orders.order_id = item_totals.order_id
left join payments on orders.order_id = payments.order_id
left join latest_reviews on orders.order_id = latest_reviews.order_id
left join order_numbers on orders.order_id = order_numbers.order_id
