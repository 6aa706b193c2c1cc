with used as (
    {% for table in ('bookings', 'schedules') %}
        select unnest(array[origin_unlocode, dest_unlocode]) as unlocode
        from {{ ref('stg_ocean__' ~ table) }}
        union
    {% endfor %}
    select unlocode from {{ ref('stg_ocean__container_events') }}
),

candidates as (
    select
        list_name,
        unlocode,
        port_name,
        latitude,
        longitude
    from {{ ref('int_ocean__port_points') }}
    union all
    -- The business files may name an inland place, or one that no list has.
    select
        coalesce(locations.list_name, 'none') as list_name,
        used.unlocode,
        coalesce(locations.port_name, used.unlocode) as port_name,
        locations.latitude,
        locations.longitude
    from used
    left join {{ ref('stg_ocean__locations') }} as locations on used.unlocode = locations.code
    where used.unlocode is not null
),

ports as (
    select distinct on (unlocode) *
    from candidates
    order by
        unlocode,
        array_position(
            array['gateway', 'world_port_index', 'searoute', 'terminal', 'unlocode'], list_name
        ),
        port_name,
        latitude,
        longitude
)

select
    ports.unlocode,
    coalesce(ports.port_name, ports.unlocode) as port_name,
    left(ports.unlocode, 2) as country_code,
    countries.country_name,
    gateways.region,
    round(ports.latitude::numeric, 4)::float8 as latitude,
    round(ports.longitude::numeric, 4)::float8 as longitude,
    ports.list_name = 'gateway' as is_gateway,
    countries.lsci,
    countries.lsci_quarter,
    countries.lpi,
    countries.lpi_year,
    coalesce(countries.has_synthetic_priors, false) as has_synthetic_priors
from ports
left join {{ ref('ocean_gateways') }} as gateways
    on ports.unlocode = {{ plain_code('gateways.unlocode') }}
left join {{ ref('stg_ocean__countries') }} as countries
    on left(ports.unlocode, 2) = countries.country_code
