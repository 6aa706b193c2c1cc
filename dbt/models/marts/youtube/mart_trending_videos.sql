{% set recent_days = 7 %}

with videos as (
    select
        *,
        snapshot_date - published_at::date as age_days
    from {{ ref('mart_engagement_rate') }}
    where video_views is not null
),

-- A new video needs no earlier snapshot: it had no views when it was published.
new_videos as (
    select
        video_id,
        video_views as views_gained,
        greatest(age_days, 1) as days_measured
    from videos
    where age_days < {{ recent_days }}
),

older_videos as (
    select
        videos.video_id,
        sum(daily.views_gained)::bigint as views_gained,
        sum(daily.days_since_previous)::integer as days_measured
    from videos
    inner join {{ ref('fct_video_daily') }} as daily on videos.video_id = daily.video_id
    where
        videos.age_days >= {{ recent_days }}
        and daily.snapshot_date > videos.snapshot_date - {{ recent_days }}
        and daily.views_gained is not null
    group by videos.video_id
),

gains as (
    select * from new_videos
    union all
    select * from older_videos
),

rates as (
    select
        *,
        round(views_gained::numeric / days_measured, 2) as views_gained_per_day
    from gains
)

select
    videos.video_id,
    videos.channel_id,
    videos.channel_title,
    videos.video_title,
    videos.video_type,
    videos.published_at,
    videos.video_views,
    rates.views_gained,
    rates.days_measured,
    rates.views_gained_per_day,
    row_number() over (
        partition by videos.channel_id order by rates.views_gained_per_day desc, videos.video_id asc
    ) as trend_rank
from videos
inner join rates on videos.video_id = rates.video_id
