select
    channel_id,
    {{ youtube_snapshot_date('_file') }} as snapshot_date,
    title as channel_title,
    handle as channel_handle,
    case when hides_subscribers::boolean is not true then subscriber_count::bigint end
        as subscriber_count,
    view_count::bigint as channel_views,
    video_count::bigint as stated_videos
from {{ source('youtube', 'channels') }}
