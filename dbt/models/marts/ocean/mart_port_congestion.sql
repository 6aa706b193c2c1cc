{% set measures = {
    'wait': ('anchorage_hours', 'is_complete and is_wait_complete'),
    'stay': ('berth_hours', 'is_complete'),
} %}

with gateways as materialized (
    select * from {{ ref('dim_ports') }}
    where is_gateway
),

-- A ship that has not berthed since it anchored belongs to no port yet. It shows at the nearest
-- gateway, in a column of its own, so that the latest days do not look empty.
stops as materialized (
    select
        stops.*,
        coalesce(stops.unlocode, (
            select gateways.unlocode
            from gateways,
                lateral (select {{ km_between(
                    'stops.latitude', 'stops.longitude', 'gateways.latitude', 'gateways.longitude'
                ) }} as km) as apart
            where apart.km <= {{ ocean_rule('nearby_km') }}
            order by apart.km, gateways.unlocode
            limit 1
        )) as shown_at
    from {{ ref('int_ocean__call_stops') }} as stops
),

presence as (
    select
        stops.shown_at as unlocode,
        days.day::date as day,
        stops.is_synthetic,
        count(distinct stops.vessel_key) filter (where stops.is_berth) as ships_at_berth,
        count(distinct stops.vessel_key) filter (
            where not stops.is_berth and stops.unlocode is not null
        ) as ships_at_anchor,
        count(distinct stops.vessel_key) filter (where stops.unlocode is null)
            as ships_anchored_nearby
    from stops,
        generate_series(date_trunc('day', stops.start_ts), stops.end_ts, '1 day') as days (day)
    where stops.shown_at is not null
    group by 1, 2, 3
),

arrivals as (
    select
        unlocode,
        arrival_ts::date as day,
        is_synthetic,
        {% for name, (hours, is_whole) in measures.items() %}
            {% for label, share in (('median', 0.5), ('p90', 0.9), ('max', 1)) %}
                round(
                    percentile_cont({{ share }}) within group (order by {{ hours }})
                    filter (where {{ is_whole }})::numeric, 2
                ) as {{ label }}_{{ name }}_hours,
            {% endfor %}
        {% endfor %}
        count(*) as calls,
        count(*) filter (where is_complete) as complete_calls
    from {{ ref('fct_port_calls') }}
    group by 1, 2, 3
)

select
    presence.unlocode,
    ports.port_name,
    presence.day,
    coalesce(arrivals.calls, 0) as calls,
    coalesce(arrivals.complete_calls, 0) as complete_calls,
    presence.ships_at_anchor,
    presence.ships_at_berth,
    presence.ships_anchored_nearby,
    arrivals.median_wait_hours,
    arrivals.p90_wait_hours,
    arrivals.max_wait_hours,
    arrivals.median_stay_hours,
    arrivals.p90_stay_hours,
    arrivals.max_stay_hours,
    presence.is_synthetic
from presence
left join arrivals
    on
        presence.unlocode = arrivals.unlocode
        and presence.day = arrivals.day
        and presence.is_synthetic = arrivals.is_synthetic
left join {{ ref('dim_ports') }} as ports on presence.unlocode = ports.unlocode
