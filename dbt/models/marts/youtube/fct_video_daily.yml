models:
  - name: fct_video_daily
    description: >
      One row per video and snapshot day. It is incremental, and equals a full refresh in whatever
      order days arrive, change or expire.
    config:
      meta:
        key: [video_id, snapshot_date]
        indexed: [snapshot_date]
    data_tests:
      - unique_key:
          name: fct_video_daily_has_each_video_once_a_day
          arguments: {columns: [snapshot_date, video_id]}
    columns:
      - name: video_id
        description: "{{ doc('youtube_video_id') }}"
        data_tests:
          - relationships:
              arguments: {to: ref('dim_videos'), field: video_id}
      - name: snapshot_date
        description: "{{ doc('youtube_snapshot_date') }}"
      - name: video_views
        description: "{{ doc('youtube_video_views') }}"
      - name: likes_count
        description: "{{ doc('youtube_likes_count') }}"
      - name: comments_count
        description: "{{ doc('youtube_comments_count') }}"
      - name: days_since_previous
        description: Days since the previous stored snapshot that has the video. Null in its first.
      - name: views_gained
        description: >
          Views gained since the video's previous snapshot. It can be negative, and is null if
          either count is.
      - name: likes_gained
        description: >
          Likes gained since the video's previous snapshot. It can be negative, and is null if
          either count is.
      - name: comments_gained
        description: >
          Comments gained since the video's previous snapshot. It can be negative, and is null if
          either count is.
