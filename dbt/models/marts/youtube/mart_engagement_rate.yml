models:
  - name: mart_engagement_rate
    description: One row per video in its channel's latest snapshot.
    config:
      meta:
        key: [video_id]
    data_tests:
      - unique_key:
          name: mart_engagement_rate_has_each_video_once
          arguments: {columns: [video_id]}
      - reconciles:
          name: mart_engagement_rate_has_every_available_video
          arguments:
            to: ref('dim_channels')
            totals:
              count(*): sum(available_videos)
      - youtube_plausible_counts:
          name: mart_engagement_rate_has_plausible_counts
          arguments: {views: video_views, others: [likes_count, comments_count]}
          config: {severity: warn}
    columns:
      - name: video_id
        description: "{{ doc('youtube_video_id') }}"
      - name: channel_id
        description: "{{ doc('youtube_channel_id') }}"
      - name: channel_title
        description: "{{ doc('youtube_channel_title') }}"
      - name: video_title
        description: "{{ doc('youtube_video_title') }}"
      - name: video_type
        description: "{{ doc('youtube_video_type') }}"
      - name: published_at
        description: "{{ doc('youtube_published_at') }}"
      - name: duration_seconds
        description: "{{ doc('youtube_duration_seconds') }}"
      - name: snapshot_date
        description: "{{ doc('youtube_snapshot_date') }}"
      - name: video_views
        description: "{{ doc('youtube_video_views') }}"
      - name: likes_count
        description: "{{ doc('youtube_likes_count') }}"
      - name: comments_count
        description: "{{ doc('youtube_comments_count') }}"
      - name: engagement_rate_pct
        description: >
          100 × (likes + comments) / views, to four decimals. Null with no views, or if likes or
          comments are hidden.
      - name: like_rate_pct
        description: >
          100 × likes / views, to four decimals. Null with no views, or if likes are hidden.

unit_tests:
  - name: youtube_rates_are_the_latest_and_need_every_count
    model: mart_engagement_rate
    given:
      - input: ref('dim_channels')
        rows:
          - {channel_id: x, latest_snapshot_date: 2026-01-02}
          - {channel_id: y, latest_snapshot_date: 2026-01-01}
      - input: ref('dim_videos')
        rows:
          - {video_id: plain, channel_id: x}
          - {video_id: gone, channel_id: x}
          - {video_id: no_likes, channel_id: y}
          - {video_id: no_comments, channel_id: y}
          - {video_id: no_views, channel_id: y}
      - input: ref('fct_video_daily')
        format: csv
        rows: |
          video_id,snapshot_date,video_views,likes_count,comments_count
          plain,2026-01-01,100,1,1
          plain,2026-01-02,300,10,4
          gone,2026-01-01,100,1,1
          no_likes,2026-01-01,100,,1
          no_comments,2026-01-01,100,2,
          no_views,2026-01-01,0,1,0
    expect:
      rows:
        - {video_id: plain, engagement_rate_pct: "4.6667", like_rate_pct: "3.3333"}
        - {video_id: no_likes, engagement_rate_pct: null, like_rate_pct: null}
        - {video_id: no_comments, engagement_rate_pct: null, like_rate_pct: "2.0000"}
        - {video_id: no_views, engagement_rate_pct: null, like_rate_pct: null}
