select
    video_id,
    channel_id,
    channel_title,
    video_title,
    video_type,
    published_at,
    video_views,
    likes_count,
    comments_count,
    row_number() over (partition by channel_id order by video_views desc, video_id asc)
        as view_rank,
    row_number() over (order by video_views desc, video_id asc) as overall_view_rank
from {{ ref('mart_engagement_rate') }}
where video_views is not null
