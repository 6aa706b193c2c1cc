with uses as (
    select
        scac,
        lane_key,
        case when not is_cancelled then teu end as teu
    from {{ ref('fct_bookings') }}

    union all

    select
        scac,
        lane_key,
        null as teu
    from {{ ref('int_ocean__schedules') }}
)

select
    scac,
    lane_key,
    coalesce(sum(teu), 0.00) as booked_teu
from uses
where lane_key is not null
group by scac, lane_key
