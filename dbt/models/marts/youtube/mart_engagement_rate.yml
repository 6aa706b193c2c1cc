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
