select
    customers.customer_id,
    customers.customer_unique_id,
    customers.customer_zip_code_prefix,
    customers.customer_city,
    customers.customer_state,
    centres.latitude,
    centres.longitude
from {{ ref('stg_olist__customers') }} as customers
left join {{ ref('int_olist__zip_centres') }} as centres
    on customers.customer_zip_code_prefix = centres.zip_code_prefix
