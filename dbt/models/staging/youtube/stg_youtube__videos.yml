models:
  - name: stg_youtube__videos
    description: >
      One row per video and snapshot day. Of several records, a fetched one wins over a dropped-in
      one, and then the later one in the file.
    data_tests:
      - unique_key:
          name: stg_youtube__videos_has_each_video_once_a_day
          arguments: {columns: [snapshot_date, video_id]}
    columns:
      - name: video_id
        description: "{{ doc('youtube_video_id') }}"
      - name: snapshot_date
        description: "{{ doc('youtube_snapshot_date') }}"
      - name: channel_id
        description: The video's channel. Null in a dropped-in extract that names none.
      - name: video_title
        description: "{{ doc('youtube_video_title') }}"
      - name: published_at
        description: "{{ doc('youtube_published_at') }}"
      - name: duration
        description: "{{ doc('youtube_duration') }}"
      - name: duration_seconds
        description: "{{ doc('youtube_duration_seconds') }}"
      - name: video_type
        description: "{{ doc('youtube_video_type') }}"
      - name: video_views
        description: "{{ doc('youtube_video_views') }}"
      - name: likes_count
        description: "{{ doc('youtube_likes_count') }}"
      - name: comments_count
        description: "{{ doc('youtube_comments_count') }}"
