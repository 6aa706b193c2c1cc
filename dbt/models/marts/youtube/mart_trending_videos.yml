models:
  - name: mart_trending_videos
    description: >
      One row per available video whose recent gain in views is known. Recent means the snapshots of
      the seven days up to the channel's latest, each against the one before. A video published in
      those days counts from 0 views on that day.
    config:
      meta:
        key: [video_id]
    data_tests:
      - unique_key:
          name: mart_trending_videos_has_each_video_once
          arguments: {columns: [video_id]}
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
      - name: video_views
        description: "{{ doc('youtube_video_views') }}"
      - name: views_gained
        description: Views gained over the days measured.
      - name: days_measured
        description: >
          The days behind the gain: at least 1, and over 7 after a gap in the snapshots.
      - name: views_gained_per_day
        description: The gain divided by the days, to two decimals.
      - name: trend_rank
        description: >
          The place by views gained per day within the channel, from 1. Ties go by video id.

unit_tests:
  - name: youtube_trend_is_the_recent_gain_per_day
    model: mart_trending_videos
    given:
      - input: ref('mart_engagement_rate')
        format: csv
        rows: |
          video_id,snapshot_date,published_at,video_views
          steady,2026-01-20,2025-01-01,9000
          after_a_gap,2026-01-20,2025-01-01,9000
          seen_once,2026-01-20,2025-01-01,9000
          from_today,2026-01-20,2026-01-20,70
          from_this_week,2026-01-20,2026-01-16,80
      - input: ref('fct_video_daily')
        format: csv
        rows: |
          video_id,snapshot_date,views_gained,days_since_previous
          steady,2026-01-13,5000,1
          steady,2026-01-14,10,1
          steady,2026-01-20,200,6
          after_a_gap,2026-01-20,100,10
          seen_once,2026-01-20,,
    expect:
      rows:
        - {video_id: from_today, views_gained_per_day: "70.00", days_measured: 1, trend_rank: 1}
        - {video_id: steady, views_gained_per_day: "30.00", days_measured: 7, trend_rank: 2}
        - {video_id: from_this_week, views_gained_per_day: "20.00", days_measured: 4, trend_rank: 3}
        - {video_id: after_a_gap, views_gained_per_day: "10.00", days_measured: 10, trend_rank: 4}
