with exported as (
    {{ latest_export('bookings', 'booking_id') }}
)

select distinct
    booking_id,
    {{ plain_code('scac') }} as scac,
    {{ port_key('origin_unlocode') }} as origin_unlocode,
    {{ port_key('dest_unlocode') }} as dest_unlocode,
    teu::numeric(10, 2) as teu,
    booked_at::timestamp as booked_at,
    etd::timestamp as etd,
    eta::timestamp as eta,
    {{ valid_imo('imo') }} as imo,
    voyage,
    lower(trim(status)) as status,
    coalesce(is_synthetic::boolean, false) as is_synthetic
from exported
