select
    chokepoint_key,
    chokepoint_name,
    kind,
    latitude,
    longitude
from {{ ref('stg_ocean__chokepoints') }}
