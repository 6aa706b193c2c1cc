with bookings as (
    select * from {{ ref('stg_ocean__bookings') }}
),

-- A load or discharge anywhere else is a transshipment.
progress as (
    select
        bookings.booking_id,
        count(distinct events.container_id) as containers,
        min(events.event_ts) filter (
            where events.event_type = 'load' and events.unlocode = bookings.origin_unlocode
        ) as loaded_at,
        count(distinct events.container_id) filter (
            where events.event_type = 'discharge' and events.unlocode = bookings.dest_unlocode
        ) as containers_discharged,
        max(events.event_ts) filter (
            where events.event_type = 'discharge' and events.unlocode = bookings.dest_unlocode
        ) as last_discharge_ts
    from bookings
    inner join {{ ref('fct_container_events') }} as events
        on bookings.booking_id = events.booking_id and bookings.is_synthetic = events.is_synthetic
    group by bookings.booking_id
),

followed as (
    select
        bookings.*,
        coalesce(progress.containers, 0) as containers,
        progress.loaded_at,
        case
            when progress.containers_discharged = progress.containers
                then progress.last_discharge_ts
        end as discharged_at
    from bookings
    left join progress on bookings.booking_id = progress.booking_id
)

select
    booking_id,
    scac,
    origin_unlocode,
    dest_unlocode,
    origin_unlocode || '-' || dest_unlocode as lane_key,
    {{ vessel_key('imo', 'null', 'is_synthetic') }} as vessel_key,
    imo,
    voyage,
    teu,
    containers,
    status,
    coalesce(status in ('cancelled', 'canceled'), false) as is_cancelled,
    booked_at,
    etd,
    eta,
    loaded_at,
    discharged_at,
    {{ hours_between('eta', 'discharged_at') }} as delay_hours,
    is_synthetic
from followed
