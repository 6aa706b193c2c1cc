select
    scac,
    service,
    voyage,
    {{ vessel_key('imo', 'mmsi', 'is_synthetic') }} as vessel_key,
    imo,
    mmsi,
    origin_unlocode,
    dest_unlocode,
    origin_unlocode || '-' || dest_unlocode as lane_key,
    etd,
    eta,
    is_synthetic
from {{ ref('stg_ocean__schedules') }}
