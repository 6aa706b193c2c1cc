{{ config(materialized='table', indexes=[{'columns': ['area'], 'type': 'gist'}]) }}

with gateways as (
    select
        {{ plain_code('unlocode') }} as unlocode,
        port_name,
        latitude,
        longitude
    from {{ ref('ocean_gateways') }}
),

-- The lists misplace some codes. One that lies far from its own gateway is left out.
listed as (
    select
        locations.list_name,
        coalesce(aliases.unlocode, locations.code) as unlocode,
        locations.port_name,
        locations.latitude,
        locations.longitude
    from {{ ref('stg_ocean__locations') }} as locations
    left join {{ ref('stg_ocean__port_aliases') }} as aliases on locations.code = aliases.alias
    left join gateways on coalesce(aliases.unlocode, locations.code) = gateways.unlocode
    where
        locations.is_seaport
        and locations.latitude is not null
        and (
            gateways.unlocode is null
            or {{ km_between(
                'locations.latitude', 'locations.longitude',
                'gateways.latitude', 'gateways.longitude'
            ) }} <= {{ ocean_rule('nearby_km') }}
        )
),

points as (
    select
        'terminal' as list_name,
        {{ port_key('unlocode') }} as unlocode,
        terminal_name as port_name,
        latitude,
        longitude,
        radius_km as reach_km
    from {{ ref('ocean_terminals') }}
    union all
    select
        'gateway' as list_name,
        *,
        {{ ocean_rule('port_reach_km') }} as reach_km
    from gateways
    union all
    select
        *,
        {{ ocean_rule('port_reach_km') }} as reach_km
    from listed
)

select
    list_name,
    unlocode,
    port_name,
    latitude,
    longitude,
    reach_km,
    {{ box_around('latitude', 'longitude', 'reach_km') }} as area
from points
