-- A video belongs to the channel whose uploads list it.
with channels as (
    select distinct on (_file)
        _file,
        channel_id
    from {{ source('youtube', 'channels') }}
    order by _file, _line
),

fetched as (
    select
        videos.video_id,
        channels.channel_id,
        videos.title,
        videos.published_at,
        videos.duration,
        videos.broadcast_status,
        videos.view_count,
        videos.like_count,
        videos.comment_count,
        true as is_fetched,
        videos._file,
        videos._line
    from {{ source('youtube', 'videos') }} as videos
    left join channels on videos._file = channels._file
),

dropped_in as (
    select
        video_id,
        channel_id,
        title,
        published_at,
        duration,
        null as broadcast_status,
        view_count,
        like_count,
        comment_count,
        false as is_fetched,
        _file,
        _line
    from {{ source('youtube', 'extracts') }}
),

records as (
    select * from fetched
    union all
    select * from dropped_in
)

select
    video_id,
    {{ youtube_snapshot_date('_file') }} as snapshot_date,
    channel_id,
    case when trim(title) <> '' then title else video_id end as video_title,
    published_at::timestamp as published_at,
    nullif(trim(duration), '') as duration,
    broadcast_status,
    view_count::bigint as video_views,
    like_count::bigint as likes_count,
    comment_count::bigint as comments_count,
    is_fetched,
    _file as file_name,
    _line as line_number
from records
