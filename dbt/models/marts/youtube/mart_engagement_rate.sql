select
    videos.video_id,
    videos.channel_id,
    channels.channel_title,
    videos.video_title,
    videos.video_type,
    videos.published_at,
    videos.duration_seconds,
    daily.snapshot_date,
    daily.video_views,
    daily.likes_count,
    daily.comments_count,
    round(
        (100.0 * daily.likes_count + 100.0 * daily.comments_count) / nullif(daily.video_views, 0), 4
    ) as engagement_rate_pct,
    round(100.0 * daily.likes_count / nullif(daily.video_views, 0), 4) as like_rate_pct
from {{ ref('dim_videos') }} as videos
inner join {{ ref('dim_channels') }} as channels on videos.channel_id = channels.channel_id
inner join {{ ref('fct_video_daily') }} as daily
    on videos.video_id = daily.video_id and channels.latest_snapshot_date = daily.snapshot_date
