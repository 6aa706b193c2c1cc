with calls as (
    select
        vessel_key,
        call_number,
        min(unlocode) as unlocode,
        min(imo) as imo,
        bool_or(is_synthetic) as is_synthetic,
        (array_agg(mmsi order by stop_number) filter (where is_berth))[1] as mmsi,
        min(start_ts) filter (where is_berth) as arrival_ts,
        max(end_ts) filter (where is_berth) as departure_ts,
        (array_agg(latitude order by stop_number) filter (where is_berth))[1] as latitude,
        (array_agg(longitude order by stop_number) filter (where is_berth))[1] as longitude,
        sum(end_ts - start_ts) filter (where not is_berth) as at_anchor,
        (array_agg(is_start_seen order by stop_number) filter (where is_berth))[1]
            as is_arrival_seen,
        (array_agg(is_end_seen order by stop_number desc))[1] as is_departure_seen,
        bool_and(is_start_seen and is_end_seen) filter (where not is_berth) as is_anchorage_seen,
        min(silences_at_start) as silences_at_anchoring,
        min(silences_at_start) filter (where is_berth) as silences_at_arrival,
        max(silences_at_end) as silences_at_departure
    from {{ ref('int_ocean__call_stops') }}
    where unlocode is not null
    group by vessel_key, call_number
)

select
    calls.vessel_key || '-' || calls.unlocode || '-' || calls.mmsi
    || to_char(calls.arrival_ts, '-YYYYMMDD"T"HH24MISS') as call_key,
    calls.vessel_key,
    calls.mmsi,
    calls.imo,
    vessels.vessel_name,
    operators.scac,
    calls.unlocode,
    calls.arrival_ts,
    calls.departure_ts,
    {{ hours_between('calls.arrival_ts', 'calls.departure_ts') }} as berth_hours,
    coalesce(
        round(extract(epoch from calls.at_anchor) / 3600, 2),
        case when calls.is_arrival_seen then 0.00 end
    ) as anchorage_hours,
    calls.is_arrival_seen and calls.is_departure_seen
    and calls.silences_at_arrival = calls.silences_at_departure as is_complete,
    calls.is_arrival_seen and calls.is_anchorage_seen is not false
    and calls.silences_at_anchoring = calls.silences_at_arrival as is_wait_complete,
    calls.is_arrival_seen,
    calls.is_departure_seen,
    coalesce(calls.silences_at_arrival > lag(calls.silences_at_departure) over (
        partition by calls.vessel_key order by calls.call_number
    ), false) as follows_silence,
    calls.latitude,
    calls.longitude,
    calls.is_synthetic
from calls
left join {{ ref('dim_vessels') }} as vessels
    on
        calls.vessel_key = vessels.vessel_key
        and tsrange(vessels.effective_from, vessels.effective_to) @> calls.arrival_ts
left join {{ ref('bridge_vessel_carrier') }} as operators
    on
        calls.vessel_key = operators.vessel_key
        and tsrange(operators.effective_from, operators.effective_to) @> calls.departure_ts
