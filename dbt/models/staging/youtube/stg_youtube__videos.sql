with deduplicated as (
    select distinct on (snapshot_date, video_id) *
    from {{ ref('stg_youtube__records') }}
    order by snapshot_date asc, video_id asc, is_fetched desc, file_name desc, line_number desc
),

timed as (
    select
        *,
        -- Postgres reads ISO 8601 itself. The pattern keeps out its other spellings, and months.
        case
            when
                duration ~ '^P[0-9WD]*(D|W|T[0-9.HMS]+)$'
                and pg_input_is_valid(duration, 'interval')
                then extract(epoch from duration::interval)::bigint
        end as duration_seconds
    from deduplicated
)

select
    video_id,
    snapshot_date,
    channel_id,
    video_title,
    published_at,
    duration,
    duration_seconds,
    case
        when broadcast_status in ('live', 'upcoming') then broadcast_status
        when duration_seconds = 0 then 'live'
        when duration is null and broadcast_status is null then 'upcoming'
        when duration_seconds <= 60 then 'short'
        when duration_seconds <= 180 and published_at >= '2024-10-15' then 'short'
        else 'regular'
    end as video_type,
    video_views,
    likes_count,
    comments_count
from timed
