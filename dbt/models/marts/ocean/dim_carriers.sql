with listed as (
    select * from {{ ref('stg_ocean__carriers') }}
),

-- A carrier that is in no list is known by its code.
unlisted as (
    select
        scac,
        bool_and(is_synthetic) as is_synthetic
    from (
        {% for table in ('bookings', 'schedules', 'fleet') %}
            select
                scac,
                is_synthetic
            from {{ ref('stg_ocean__' ~ table) }}
            {{ 'union' if not loop.last }}
        {% endfor %}
    ) as used
    where scac is not null and scac not in (select listed.scac from listed)
    group by scac
),

compared as (
    select
        *,
        coalesce(
            lag(array[carrier_name, smdg_code]) over lists <> array[carrier_name, smdg_code], true
        ) as is_changed
    from listed
    window lists as (partition by scac order by listed_on)
),

versions as (
    select
        scac,
        coalesce(carrier_name, scac) as carrier_name,
        smdg_code,
        listed_on::timestamp as effective_from,
        lead(listed_on::timestamp) over (partition by scac order by listed_on) as effective_to,
        is_synthetic
    from compared
    where is_changed
    union all
    select
        scac,
        scac as carrier_name,
        null as smdg_code,
        '1970-01-01' as effective_from,
        null as effective_to,
        is_synthetic
    from unlisted
)

select
    scac || to_char(effective_from, '-YYYYMMDD') as carrier_key,
    scac,
    carrier_name,
    smdg_code,
    effective_from,
    effective_to,
    effective_to is null as is_current,
    is_synthetic
from versions
