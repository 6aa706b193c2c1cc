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
