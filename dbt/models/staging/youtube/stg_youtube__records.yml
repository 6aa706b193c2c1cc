models:
  - name: stg_youtube__records
    description: >
      One row per video record in a raw file, fetched or dropped in, with its types. A video may be
      there more than once on a day.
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
      - name: broadcast_status
        description: "{{ doc('youtube_broadcast_status') }}"
      - name: video_views
        description: "{{ doc('youtube_video_views') }}"
      - name: likes_count
        description: "{{ doc('youtube_likes_count') }}"
      - name: comments_count
        description: "{{ doc('youtube_comments_count') }}"
      - name: is_fetched
        description: Whether Hallmark fetched it.
      - name: file_name
        description: The raw file, in lower case.
      - name: line_number
        description: Where the record starts in that file.
