select
    geolocation_zip_code_prefix,
    geolocation_lat::double precision as geolocation_lat,
    geolocation_lng::double precision as geolocation_lng,
    geolocation_city,
    geolocation_state
from {{ source('olist', 'geolocation') }}
