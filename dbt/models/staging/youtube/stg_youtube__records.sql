with fetched as (
    select
        video_id,
        channel_id,
        title,
        published_at,
        duration,
        broadcast_status,
        view_count,
        like_count,
        comment_count,
        true as is_fetched,
        _file,
        _line
    from {{ source('youtube', 'videos') }}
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
    nullif(channel_id, '') as channel_id,
    title as video_title,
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
