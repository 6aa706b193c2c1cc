{{ config(severity='warn') }}

select
    video_id,
    snapshot_date,
    duration
from {{ ref('stg_youtube__videos') }}
where
    snapshot_date = (select max(videos.last_seen_date) from {{ ref('dim_videos') }} as videos)
    and duration is not null
    and duration_seconds is null
