{{ config(materialized='table') }}

{% set same_spot_m = ocean_rule('same_spot_m') %}

with tracks as (
    select distinct
        day,
        mmsi,
        is_synthetic,
        day_imo,
        vessel_key collate "C" as vessel_key,  -- which sorts faster
        imo
    from {{ ref('int_ocean__ship_days') }}
),

-- A moored ship stays put, while one at anchor wanders round its chain. Three finer points:
-- a receiver under cranes is noisy, but noise does not grow with time as wandering does; a steady
-- heading means a quay; and a ship that a river holds still on its anchor yaws all the same.
stretches as (
    select
        tracks.vessel_key,
        tracks.imo,
        stretches.mmsi,
        stretches.is_synthetic,
        stretches.first_ts,
        stretches.last_ts,
        stretches.first_point,
        stretches.last_point,
        stretches.latitude,
        stretches.longitude,
        stretches.longest_gap_hours,
        stretches.is_resting,
        stretches.is_resting or stretches.extent_m <= {{ same_spot_m }} as is_stationary,
        case
            when stretches.yaw_degrees between 3 and 45 and stretches.drift_m > 2 then false
            when
                coalesce(stretches.drift_m, stretches.jitter_m)
                <= {{ ocean_rule('moored_drift_m') }}
                then true
            when stretches.yaw_degrees <= 1
                then stretches.drift_m <= {{ ocean_rule('steady_drift_m') }}
            else
                stretches.drift_m
                <= least({{ ocean_rule('noisy_drift_m') }}, 1.5 * stretches.jitter_m)
        end as is_moored
    from {{ ref('int_ocean__stretches') }} as stretches
    inner join tracks
        on
            stretches.day = tracks.day
            and stretches.mmsi = tracks.mmsi
            and stretches.is_synthetic = tracks.is_synthetic
            and stretches.day_imo = tracks.day_imo
),

neighboured as (
    select
        *,
        date_part('epoch', first_ts - lag(last_ts) over ship) / 3600 as hours_before,
        date_part('epoch', lead(first_ts) over ship - last_ts) / 3600 as hours_after,
        is_stationary and lag(is_stationary) over ship
        and (first_point <-> lag(last_point) over ship) * {{ chart_scale('latitude') }}
        <= {{ same_spot_m }} as is_at_same_spot
    from stretches
    window ship as (partition by vessel_key order by first_ts, last_ts, mmsi, latitude, longitude)
),

-- Stretches at one spot join up, across midnight and across files. Silences are counted along
-- the way, so that two counts tell whether there was one between any two moments.
counted as (
    select
        *,
        count(*) filter (where (
            is_at_same_spot and hours_before <= {{ ocean_rule('absence_hours') }}
        ) is not true) over ship as stop_number,
        count(*) filter (where hours_before > {{ ocean_rule('absence_hours') }})
            over ship as absences,
        count(*) filter (where hours_before > {{ ocean_rule('silence_hours') }}) over ship
        + count(*) filter (where longest_gap_hours > {{ ocean_rule('silence_hours') }})
            over ship as silences
    from neighboured
    window ship as (partition by vessel_key order by first_ts, last_ts, mmsi, latitude, longitude)
),

stops as (
    select
        vessel_key,
        stop_number,
        min(imo) as imo,
        bool_or(is_synthetic) as is_synthetic,
        (array_agg(mmsi order by first_ts, mmsi))[1] as mmsi,
        min(first_ts) as start_ts,
        max(last_ts) as end_ts,
        (array_agg(point(longitude, latitude) order by first_ts - last_ts, first_ts, mmsi))[1]
            as place,
        2 * sum(last_ts - first_ts) filter (where is_moored)
        >= sum(last_ts - first_ts) filter (where is_moored is not null) as is_moored,
        (array_agg(hours_before order by first_ts, mmsi))[1] as hours_before,
        (array_agg(hours_after order by first_ts desc, mmsi desc))[1] as hours_after,
        min(absences) as absences,
        min(silences - (longest_gap_hours > {{ ocean_rule('silence_hours') }})::integer)
            as silences_at_start,
        max(silences) as silences_at_end
    from counted
    where is_stationary
    group by vessel_key, stop_number
    having
        bool_or(is_resting)
        and max(last_ts) - min(first_ts) >= interval '{{ ocean_rule("shortest_wait_hours") }} hours'
),

-- A terminal's circle decides. Otherwise the nearest port does, and searoute's points count as
-- twice as far, since many are towns. UN/LOCODE's are rougher still, and come last.
placed as materialized (
    select
        stops.*,
        (
            select points.unlocode
            from {{ ref('int_ocean__port_points') }} as points,
                lateral (select {{ km_between(
                    'stops.place[1]', 'stops.place[0]', 'points.latitude', 'points.longitude'
                ) }} as km) as apart
            where
                stops.is_moored
                and points.area @> box(stops.place)
                and apart.km <= points.reach_km
            order by
                points.list_name <> 'terminal',
                points.list_name = 'unlocode',
                apart.km * case points.list_name when 'searoute' then 2 else 1 end,
                points.unlocode
            limit 1
        ) as unlocode
    from stops
)

select
    vessel_key collate "default" as vessel_key,
    stop_number,
    imo,
    mmsi,
    is_synthetic,
    unlocode,
    is_moored is true as is_berth,
    start_ts,
    end_ts,
    place[1] as latitude,
    place[0] as longitude,
    coalesce(hours_before between 0 and {{ ocean_rule('unseen_hours') }}, false) as is_start_seen,
    coalesce(hours_after between 0 and {{ ocean_rule('unseen_hours') }}, false) as is_end_seen,
    absences,
    silences_at_start,
    silences_at_end
from placed
-- A brief halt alongside is a lock or a pilot station.
where
    is_moored is not true
    or end_ts - start_ts >= '{{ ocean_rule("shortest_berth_hours") }} hours'
