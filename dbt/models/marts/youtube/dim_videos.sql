with sightings as (
    select
        video_id,
        min(snapshot_date) as first_seen_date,
        max(snapshot_date) as last_seen_date,
        coalesce(max(channel_id) filter (where is_fetched), max(channel_id)) as named_channel_id,
        bool_or(channel_id is null) as is_in_unnamed_extract
    from {{ ref('stg_youtube__records') }}
    group by video_id
),

-- Extracts that name no channel are of one channel: the one that has most of their videos.
extracts_channel as (
    select coalesce(mode() within group (order by named_channel_id), 'unknown') as channel_id
    from sightings
    where is_in_unnamed_extract
),

videos as (
    select
        sightings.*,
        -- As a join, the planner would work this out again for every video.
        coalesce(
            sightings.named_channel_id, (select extracts_channel.channel_id from extracts_channel)
        ) as channel_id
    from sightings
),

-- A snapshot that has no videos left is known only from its channel.
latest_fetches as (
    select
        channel_id,
        max(snapshot_date) as snapshot_date
    from {{ ref('stg_youtube__channels') }}
    group by channel_id
),

details as (
    select *
    from {{ ref('stg_youtube__videos') }}
    -- This spares deduplicating the days that no video was last seen on.
    where snapshot_date = any(array(select distinct sightings.last_seen_date from sightings))
)

select
    videos.video_id,
    videos.channel_id,
    details.video_title,
    details.published_at,
    details.duration_seconds,
    details.video_type,
    videos.first_seen_date,
    videos.last_seen_date,
    videos.last_seen_date = greatest(
        max(videos.last_seen_date) over (partition by videos.channel_id),
        latest_fetches.snapshot_date
    ) as is_available
from videos
inner join details
    on videos.video_id = details.video_id and videos.last_seen_date = details.snapshot_date
left join latest_fetches on videos.channel_id = latest_fetches.channel_id
