{{ config(materialized='table') }}

-- A move straight to another berth of the same port continues the call.
with marked as (
    select
        *,
        is_berth and (
            unlocode = lag(unlocode) over ship
            and start_ts - lag(end_ts) over ship <= '{{ ocean_rule("unseen_hours") }} hours'
        ) is not true as starts_call
    from {{ ref('int_ocean__stops') }}
    window ship as (partition by vessel_key order by stop_number)
),

-- A stop at anchor takes the number of the call that follows it.
numbered as (
    select
        *,
        count(*) filter (where starts_call) over (partition by vessel_key order by stop_number)
        + (not is_berth)::integer as call_number
    from marked
)

select
    stops.vessel_key,
    stops.stop_number,
    stops.call_number,
    stops.imo,
    stops.mmsi,
    stops.is_synthetic,
    berths.unlocode,
    stops.is_berth,
    stops.start_ts,
    stops.end_ts,
    stops.latitude,
    stops.longitude,
    stops.is_start_seen,
    stops.is_end_seen,
    stops.silences_at_start,
    stops.silences_at_end
from numbered as stops
left join numbered as berths
    on
        stops.vessel_key = berths.vessel_key
        and stops.call_number = berths.call_number
        and berths.starts_call
-- A berth far from any known port makes no call, and the wait for it goes to no other port.
where
    berths.vessel_key is null
    or (stops.is_berth and stops.unlocode is not null)
    or (
        berths.unlocode is not null
        and stops.absences = berths.absences
        and {{ km_between(
            'stops.latitude', 'stops.longitude', 'berths.latitude', 'berths.longitude'
        ) }} <= {{ ocean_rule('anchorage_reach_km') }}
    )
