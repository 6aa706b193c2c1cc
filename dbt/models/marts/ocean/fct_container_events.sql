select
    concat_ws('/', booking_id, container_id, event_type, event_ts) as event_key,
    container_id,
    booking_id,
    event_type,
    event_ts,
    unlocode,
    {{ hours_between('lag(event_ts) over journey', 'event_ts') }} as hours_since_previous,
    lead(event_ts) over journey is null as is_latest,
    is_synthetic
from {{ ref('stg_ocean__container_events') }}
window journey as (partition by booking_id, container_id order by event_ts, event_type)
