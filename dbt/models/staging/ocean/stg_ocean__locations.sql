with locodes as (
    {% for table in ('locodes', 'locodes_unece') %}
        select
            country,
            location,
            name,
            function,
            coordinates
        from {{ source('ocean', table) }}
        {{ 'union all' if loop.first }}
    {% endfor %}
),

-- Coordinates are degrees and minutes, as in `4042N 07400W`.
placed_locodes as (
    select
        country || location as code,
        name,
        function like '1%' as is_seaport,
        case when coordinates ~ '^[0-9]{4}[NS] [0-9]{5}[EW]$' then coordinates end as place
    from locodes
    where location is not null
),

listed as (
    {% for list, table in (('world_port_index', 'world_ports'), ('searoute', 'searoute_ports')) %}
        select
            '{{ list }}' as list_name,
            unlocode as code,
            port_name,
            true as is_seaport,
            latitude::float8 as latitude,
            longitude::float8 as longitude
        from {{ source('ocean', table) }}
        union all
    {% endfor %}
    select
        'unlocode' as list_name,
        code,
        name as port_name,
        is_seaport,
        (substr(place, 1, 2)::float8 + substr(place, 3, 2)::float8 / 60)
        * case substr(place, 5, 1) when 'S' then -1 else 1 end as latitude,
        (substr(place, 7, 3)::float8 + substr(place, 10, 2)::float8 / 60)
        * case substr(place, 12, 1) when 'W' then -1 else 1 end as longitude
    from placed_locodes
)

select
    list_name,
    upper(replace(code, ' ', '')) as code,
    trim(port_name) as port_name,
    coalesce(is_seaport, false) as is_seaport,
    case when abs(latitude) <= 90 and abs(longitude) <= 180 then latitude end as latitude,
    case when abs(latitude) <= 90 and abs(longitude) <= 180 then longitude end as longitude
from listed
where length(replace(code, ' ', '')) = 5
