{% set uses = {
    'is_booked': 'fct_bookings',
    'is_scheduled': 'int_ocean__schedules',
    'is_sailed': 'fct_voyage_legs',
    'is_routed': 'mart_reroute_impact',
} %}

with used as (
    {% for flag, model in uses.items() %}
        select distinct
            origin_unlocode,
            dest_unlocode,
            '{{ flag }}' as flag
        from {{ ref(model) }}
        {{ 'union all' if not loop.last }}
    {% endfor %}
),

lanes as (
    select
        {% for flag in uses %}
            bool_or(flag = '{{ flag }}') as {{ flag }},
        {% endfor %}
        origin_unlocode,
        dest_unlocode
    from used
    group by origin_unlocode, dest_unlocode
),

countries as materialized (
    select
        country_code,
        comtrade_code
    from {{ ref('stg_ocean__countries') }}
)

select
    lanes.origin_unlocode || '-' || lanes.dest_unlocode as lane_key,
    lanes.origin_unlocode,
    lanes.dest_unlocode,
    origins.port_name as origin_name,
    dests.port_name as dest_name,
    origins.port_name || ' to ' || dests.port_name as lane_name,
    lanes.is_booked,
    lanes.is_scheduled,
    lanes.is_sailed,
    lanes.is_routed,
    trade.trade_value_usd,
    trade.trade_year,
    coalesce(trade.has_synthetic_priors, false) as has_synthetic_priors
from lanes
left join {{ ref('dim_ports') }} as origins on lanes.origin_unlocode = origins.unlocode
left join {{ ref('dim_ports') }} as dests on lanes.dest_unlocode = dests.unlocode
left join countries as exporters on origins.country_code = exporters.country_code
left join countries as importers on dests.country_code = importers.country_code
left join {{ ref('stg_ocean__trade') }} as trade
    on
        exporters.comtrade_code = trade.exporter_code
        and importers.comtrade_code = trade.importer_code
