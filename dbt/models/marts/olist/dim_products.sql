select
    product_id,
    coalesce(product_category_en, product_category_pt, 'unknown') as product_category,
    product_category_pt,
    product_name_length,
    product_description_length,
    product_photos_qty,
    product_weight_g,
    product_length_cm,
    product_height_cm,
    product_width_cm
from {{ ref('stg_olist__products') }}
