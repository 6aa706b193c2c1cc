with events as (
    select
        {{ plain_code('container_id') }} as container_id,
        booking_id,
        regexp_replace(lower(trim(event_type)), '[\s-]+', '_', 'g') as event_type,
        event_ts::timestamp as event_ts,
        {{ port_key('unlocode') }} as unlocode,
        coalesce(is_synthetic::boolean, false) as is_synthetic,
        _file
    from {{ source('ocean', 'container_events') }}
)

select distinct on (container_id, booking_id, event_type, event_ts)
    container_id,
    booking_id,
    event_type,
    event_ts,
    unlocode,
    is_synthetic
from events
order by container_id asc, booking_id asc, event_type asc, event_ts asc, _file desc, unlocode asc
