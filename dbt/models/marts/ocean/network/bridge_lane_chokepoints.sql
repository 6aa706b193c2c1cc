with passed as (
    select
        lanes.lane_key,
        passage.key as chokepoint_key,
        passage.place
    from {{ ref('mart_reroute_impact') }} as lanes
    cross join
        unnest(string_to_array(lanes.passages_before, ',')) with ordinality as passage (key, place)
    where lanes.scenario_key = 'all_open'
)

select
    passed.lane_key,
    passed.chokepoint_key,
    (
        row_number() over (partition by passed.lane_key order by passed.place)
    )::integer as transit_order
from passed
inner join {{ ref('dim_chokepoints') }} as chokepoints
    on passed.chokepoint_key = chokepoints.chokepoint_key
