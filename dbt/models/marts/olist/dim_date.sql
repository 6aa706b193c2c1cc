with days as (
    select
        generate_series(
            date_trunc('day', min(order_purchase_timestamp)),
            max(order_purchase_timestamp),
            interval '1 day'
        ) as midnight
    from {{ ref('int_olist__orders') }}
)

select
    {{ date_key('midnight') }} as date_key,
    midnight::date as date,
    extract(year from midnight)::integer as year,
    extract(quarter from midnight)::integer as quarter,
    extract(month from midnight)::integer as month,
    to_char(midnight, 'FMMonth') as month_name,
    extract(day from midnight)::integer as day_of_month,
    extract(isodow from midnight)::integer as day_of_week,
    to_char(midnight, 'FMDay') as day_name,
    extract(week from midnight)::integer as iso_week,
    extract(isoyear from midnight)::integer as iso_year,
    extract(isodow from midnight) >= 6 as is_weekend
from days
