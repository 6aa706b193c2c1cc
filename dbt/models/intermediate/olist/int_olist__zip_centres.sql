{{ config(materialized='table') }}

-- `offset 0` makes Postgres cast each value once, not once for each place that uses it.
with points as (
    select
        geolocation_zip_code_prefix as zip_code_prefix,
        geolocation_lat as lat,
        geolocation_lng as lng
    from {{ ref('stg_olist__geolocation') }}
    offset 0  -- noqa: AM09
),

flagged as (
    select
        *,
        lat between -34 and 5.5 and lng between -74.5 and -28.5 as is_in_brazil
    from points
    where zip_code_prefix is not null
),

-- Whole millionths of a degree add up to the same sum in any order, which floats do not.
centres as (
    select
        zip_code_prefix,
        avg((lat * 1e6)::integer) filter (where is_in_brazil) / 1e6 as latitude,
        avg((lng * 1e6)::integer) filter (where is_in_brazil) / 1e6 as longitude
    from flagged
    group by zip_code_prefix
)

select
    zip_code_prefix,
    round(coalesce(latitude, avg(latitude) over district), 6)::double precision as latitude,
    round(coalesce(longitude, avg(longitude) over district), 6)::double precision as longitude
from centres
window district as (partition by left(zip_code_prefix, 3))
