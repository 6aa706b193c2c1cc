with lanes as (
    select
        scac,
        lane_key,
        origin_unlocode,
        dest_unlocode,
        is_synthetic,
        count(*) as legs,
        count(*) filter (where abs(schedule_delta_hours) <= {{ ocean_rule('on_time_hours') }})
            as on_time_legs,
        round(avg(schedule_delta_hours), 2) as mean_delay_hours,
        round(percentile_cont(0.9) within group (order by schedule_delta_hours)::numeric, 2)
            as p90_delay_hours,
        round(avg(transit_hours), 2) as mean_transit_hours
    from {{ ref('fct_voyage_legs') }}
    where is_complete and schedule_delta_hours is not null
    group by scac, lane_key, origin_unlocode, dest_unlocode, is_synthetic
)

select
    lanes.scac,
    carriers.carrier_name,
    lanes.lane_key,
    lanes.origin_unlocode,
    lanes.dest_unlocode,
    lanes.legs,
    lanes.on_time_legs,
    round(100.0 * lanes.on_time_legs / lanes.legs, 1) as on_time_pct,
    lanes.mean_delay_hours,
    lanes.p90_delay_hours,
    lanes.mean_transit_hours,
    lanes.is_synthetic
from lanes
left join {{ ref('dim_carriers') }} as carriers
    on lanes.scac = carriers.scac and carriers.is_current
