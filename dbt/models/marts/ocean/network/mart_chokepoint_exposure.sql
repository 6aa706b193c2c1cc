with impacts as (
    select * from {{ ref('mart_reroute_impact') }}
),

port_pairs as (
    select * from {{ ref('stg_ocean__distances') }}
),

-- Each chokepoint has a scenario of its key, and the lanes which that affects are those it carries.
cargo as (
    select
        scenario_key as chokepoint_key,
        count(*) filter (where is_affected) as lanes,
        count(*) as all_lanes,
        sum(affected_teu) as booked_teu,
        sum(booked_teu) as all_teu,
        sum(booked_teu) filter (where is_cut_off) as cut_off_teu
    from impacts
    group by scenario_key
),

transits as (
    select
        passage.key as chokepoint_key,
        count(*) as pair_count
    from port_pairs
    cross join unnest(string_to_array(port_pairs.passages, ',')) as passage (key)
    group by passage.key
),

all_pairs as (
    select nullif(count(*), 0)::numeric as pair_count from port_pairs
),

cut_off as (
    select
        closure.key as chokepoint_key,
        count(*) as pair_count,
        string_agg(
            port_pairs.origin_unlocode || '-' || port_pairs.dest_unlocode, ','
            order by port_pairs.origin_unlocode, port_pairs.dest_unlocode
        ) as pairs
    from port_pairs
    cross join unnest(string_to_array(port_pairs.cut_off_by, ',')) as closure (key)
    where port_pairs.origin_unlocode < port_pairs.dest_unlocode
    group by closure.key
)

select
    chokepoints.chokepoint_key,
    chokepoints.chokepoint_name,
    coalesce(cargo.lanes, 0)::integer as lanes,
    round(100.0 * cargo.lanes / cargo.all_lanes, 1) as lane_share_pct,
    coalesce(cargo.booked_teu, 0.00) as booked_teu,
    round(100.0 * cargo.booked_teu / nullif(cargo.all_teu, 0), 1) as teu_share_pct,
    round(coalesce(transits.pair_count / all_pairs.pair_count, 0), 4) as betweenness_centrality,
    coalesce(cut_off.pair_count, 0)::integer as cut_off_pair_count,
    coalesce(cut_off.pairs, '') as cut_off_pairs,
    coalesce(cargo.cut_off_teu, 0.00) as cut_off_teu
from {{ ref('dim_chokepoints') }} as chokepoints
cross join all_pairs
left join cargo on chokepoints.chokepoint_key = cargo.chokepoint_key
left join transits on chokepoints.chokepoint_key = transits.chokepoint_key
left join cut_off on chokepoints.chokepoint_key = cut_off.chokepoint_key
