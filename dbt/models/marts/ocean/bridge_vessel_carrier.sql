with fleet as (
    select * from {{ ref('stg_ocean__fleet') }}
),

heard as (
    select
        vessel_key,
        imo,
        mmsi,
        is_synthetic,
        tsrange(effective_from, effective_to) as period
    from {{ ref('dim_vessels') }}
),

-- The IMO names the ship. Where the list or the ship gives none, the MMSI at that time does.
matched as (
    select
        coalesce(
            heard.vessel_key, {{ vessel_key('fleet.imo', 'fleet.mmsi', 'fleet.is_synthetic') }}
        ) as vessel_key,
        coalesce(heard.imo, fleet.imo) as imo,
        fleet.scac,
        fleet.valid_from::timestamp as effective_from,
        fleet.valid_to + interval '1 day' as listed_to,
        fleet.is_synthetic
    from fleet
    left join heard
        on
            fleet.mmsi = heard.mmsi
            and fleet.is_synthetic = heard.is_synthetic
            and (coalesce(fleet.imo = heard.imo, true))
            and heard.period && tsrange(fleet.valid_from, fleet.valid_to + 1)
),

periods as (
    select distinct on (vessel_key, effective_from) *
    from matched
    where vessel_key is not null
    order by vessel_key asc, effective_from asc, listed_to desc, scac asc, imo asc
),

-- A ship has one carrier at a time, so a later period ends the one before it.
closed as (
    select
        *,
        least(
            listed_to, lead(effective_from) over (partition by vessel_key order by effective_from)
        ) as effective_to
    from periods
)

select
    vessel_key,
    imo,
    scac,
    effective_from,
    effective_to,
    effective_to is null as is_current,
    is_synthetic
from closed
