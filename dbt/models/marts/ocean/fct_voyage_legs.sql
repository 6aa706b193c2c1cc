with paired as (
    select
        call_key as origin_call_key,
        lead(call_key) over ship as dest_call_key,
        vessel_key,
        mmsi,
        imo,
        scac,
        unlocode as origin_unlocode,
        lead(unlocode) over ship as dest_unlocode,
        departure_ts,
        lead(arrival_ts) over ship as arrival_ts,
        is_departure_seen
        and lead(is_arrival_seen and not follows_silence) over ship as is_complete,
        is_synthetic
    from {{ ref('fct_port_calls') }}
    window ship as (partition by vessel_key order by arrival_ts, call_key)
),

legs as (
    select
        *,
        origin_unlocode || '-' || dest_unlocode as lane_key
    from paired
    where origin_unlocode <> dest_unlocode and arrival_ts >= departure_ts
),

schedules as materialized (
    select * from {{ ref('int_ocean__schedules') }}
),

-- The IMO names the ship. Where either side has none, the MMSI does.
candidates as (
    {% for ship in (
        'legs.imo = schedules.imo',
        'legs.mmsi = schedules.mmsi and (legs.imo is null or schedules.imo is null)',
    ) %}
        select
            legs.origin_call_key,
            legs.vessel_key,
            legs.lane_key,
            legs.scac as operator_scac,
            schedules.scac,
            schedules.service,
            schedules.voyage,
            schedules.etd,
            schedules.eta,
            abs(extract(epoch from legs.departure_ts - schedules.etd)) / 86400 as days_apart
        from legs
        inner join schedules
            on
                {{ ship }}
                and legs.lane_key = schedules.lane_key
                and legs.is_synthetic = schedules.is_synthetic
        {{ 'union all' if loop.first }}
    {% endfor %}
),

-- A leg and a sailing belong together when each is the other's nearest. Where partners list the
-- same sailing, the ship's own carrier answers for it.
ranked as (
    select
        *,
        row_number() over (
            partition by origin_call_key
            order by days_apart, (scac = operator_scac) is not true, eta, scac, service, voyage, etd
        ) as rank_for_leg,
        rank() over (
            partition by vessel_key, lane_key, etd order by days_apart, origin_call_key
        ) as rank_for_sailing
    from candidates
    where days_apart <= {{ ocean_rule('schedule_reach_days') }}
)

select
    legs.origin_call_key as leg_key,
    legs.dest_call_key,
    legs.vessel_key,
    legs.mmsi,
    legs.imo,
    coalesce(sailings.scac, legs.scac) as scac,
    sailings.service,
    sailings.voyage,
    legs.origin_unlocode,
    legs.dest_unlocode,
    legs.lane_key,
    legs.departure_ts,
    legs.arrival_ts,
    {{ hours_between('legs.departure_ts', 'legs.arrival_ts') }} as transit_hours,
    distances.distance_nm,
    sailings.etd,
    sailings.eta,
    {{ hours_between('sailings.eta', 'legs.arrival_ts') }} as schedule_delta_hours,
    legs.is_complete,
    legs.is_synthetic
from legs
left join {{ ref('stg_ocean__distances') }} as distances
    on
        legs.origin_unlocode = distances.origin_unlocode
        and legs.dest_unlocode = distances.dest_unlocode
left join ranked as sailings
    on
        legs.origin_call_key = sailings.origin_call_key
        and sailings.rank_for_leg = 1
        and sailings.rank_for_sailing = 1
