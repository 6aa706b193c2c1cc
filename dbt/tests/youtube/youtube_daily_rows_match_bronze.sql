-- Each day has one row for every video in its raw files, counted here without the models.
with raw_rows as (
    select
        {{ youtube_snapshot_date('_file') }} as snapshot_date,
        video_id
    from {{ source('youtube', 'videos') }}
    union
    select
        {{ youtube_snapshot_date('_file') }} as snapshot_date,
        video_id
    from {{ source('youtube', 'extracts') }}
),

raw as (
    select
        snapshot_date,
        count(*) as videos
    from raw_rows
    group by 1
),

built as (
    select
        snapshot_date,
        count(*) as videos
    from {{ ref('fct_video_daily') }}
    group by 1
)

select
    coalesce(raw.snapshot_date, built.snapshot_date) as snapshot_date,
    built.videos as found,
    raw.videos as expected
from raw
full join built on raw.snapshot_date = built.snapshot_date
where raw.videos is distinct from built.videos
