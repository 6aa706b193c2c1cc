select
    chokepoint_key,
    chokepoint_name,
    kind,
    latitude::double precision as latitude,
    longitude::double precision as longitude
from {{ source('ocean', 'chokepoints') }}
