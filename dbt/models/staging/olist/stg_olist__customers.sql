select
    customer_id,
    customer_unique_id,
    customer_zip_code_prefix,
    customer_city,
    upper(trim(customer_state)) as customer_state
from {{ source('olist', 'customers') }}
