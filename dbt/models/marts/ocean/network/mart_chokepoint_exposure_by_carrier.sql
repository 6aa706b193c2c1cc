with cargo as (
    select
        chokepoints.chokepoint_key,
        chokepoints.chokepoint_name,
        carrier_lanes.scac,
        count(transits.lane_key) as lanes,
        count(*) as all_lanes,
        coalesce(
            sum(carrier_lanes.booked_teu) filter (where transits.lane_key is not null), 0.00
        ) as booked_teu,
        sum(carrier_lanes.booked_teu) as all_teu
    from {{ ref('dim_chokepoints') }} as chokepoints
    cross join {{ ref('int_ocean__carrier_lanes') }} as carrier_lanes
    left join {{ ref('bridge_lane_chokepoints') }} as transits
        on
            chokepoints.chokepoint_key = transits.chokepoint_key
            and carrier_lanes.lane_key = transits.lane_key
    where carrier_lanes.scac is not null
    group by chokepoints.chokepoint_key, chokepoints.chokepoint_name, carrier_lanes.scac
)

select
    cargo.chokepoint_key,
    cargo.chokepoint_name,
    cargo.scac,
    carriers.carrier_name,
    cargo.lanes::integer as lanes,
    round(100.0 * cargo.lanes / cargo.all_lanes, 1) as lane_share_pct,
    cargo.booked_teu,
    round(100.0 * cargo.booked_teu / nullif(cargo.all_teu, 0), 1) as teu_share_pct
from cargo
left join {{ ref('dim_carriers') }} as carriers
    on cargo.scac = carriers.scac and carriers.is_current
