select
    products.product_id,
    products.product_category_name as product_category_pt,
    translations.product_category_name_english as product_category_en,
    products.product_name_lenght::integer as product_name_length,
    products.product_description_lenght::integer as product_description_length,
    products.product_photos_qty::integer as product_photos_qty,
    products.product_weight_g::integer as product_weight_g,
    products.product_length_cm::integer as product_length_cm,
    products.product_height_cm::integer as product_height_cm,
    products.product_width_cm::integer as product_width_cm
from {{ source('olist', 'products') }} as products
left join {{ source('olist', 'product_category_name_translation') }} as translations
    on products.product_category_name = translations.product_category_name
