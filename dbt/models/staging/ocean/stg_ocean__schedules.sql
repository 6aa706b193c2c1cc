with exported as (
    {{ latest_export(
        'schedules',
        'scac, imo, mmsi, origin_unlocode, dest_unlocode, coalesce(voyage, etd), is_synthetic'
    ) }}
)

select distinct
    {{ plain_code('scac') }} as scac,
    service,
    voyage,
    {{ valid_imo('imo') }} as imo,
    imo as reported_imo,
    mmsi::bigint as mmsi,
    {{ port_key('origin_unlocode') }} as origin_unlocode,
    {{ port_key('dest_unlocode') }} as dest_unlocode,
    etd::timestamp as etd,
    eta::timestamp as eta,
    coalesce(is_synthetic::boolean, false) as is_synthetic
from exported
