{{ config(severity='warn') }}

-- Over half of a channel's videos disappeared at once. That may be an incomplete extract, but a
-- channel is free to take its videos down, so it only warns.
with gone as (
    select distinct on (channel_id)
        channel_id,
        last_seen_date,
        count(*) as videos_gone
    from {{ ref('dim_videos') }}
    where not is_available
    group by channel_id, last_seen_date
    order by channel_id asc, last_seen_date desc
)

select
    channels.channel_title,
    channels.available_videos,
    gone.videos_gone,
    gone.last_seen_date
from {{ ref('dim_channels') }} as channels
inner join gone on channels.channel_id = gone.channel_id
where gone.videos_gone > channels.available_videos
