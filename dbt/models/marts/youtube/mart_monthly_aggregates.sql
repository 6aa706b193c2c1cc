select
    channel_id,
    channel_title,
    date_trunc('month', published_at)::date as publish_month,
    count(*) as videos_published,
    sum(video_views)::bigint as total_views,
    sum(likes_count)::bigint as total_likes,
    sum(comments_count)::bigint as total_comments,
    round(avg(video_views), 2) as avg_views_per_video,
    round(avg(engagement_rate_pct), 4) as avg_engagement_rate_pct
from {{ ref('mart_engagement_rate') }}
group by 1, 2, 3
