select
    sellers.seller_id,
    sellers.seller_zip_code_prefix,
    sellers.seller_city,
    sellers.seller_state,
    centres.latitude,
    centres.longitude
from {{ ref('stg_olist__sellers') }} as sellers
left join {{ ref('int_olist__zip_centres') }} as centres
    on sellers.seller_zip_code_prefix = centres.zip_code_prefix
