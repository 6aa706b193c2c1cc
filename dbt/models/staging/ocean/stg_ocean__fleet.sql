with exported as (
    {{ latest_export('fleet', 'imo, mmsi, valid_from, is_synthetic') }}
)

select distinct
    {{ valid_imo('imo') }} as imo,
    imo as reported_imo,
    mmsi::bigint as mmsi,
    {{ plain_code('scac') }} as scac,
    coalesce(valid_from::date, '1970-01-01') as valid_from,
    valid_to::date as valid_to,
    coalesce(is_synthetic::boolean, false) as is_synthetic
from exported
