models:
  - name: mart_top_videos
    description: One row per video with a view count in its channel's latest snapshot.
    config:
      meta:
        key: [video_id]
    data_tests:
      - unique_key:
          name: mart_top_videos_has_each_video_once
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
      - name: likes_count
        description: "{{ doc('youtube_likes_count') }}"
      - name: comments_count
        description: "{{ doc('youtube_comments_count') }}"
      - name: view_rank
        description: The place by views within the channel, from 1. Ties go by video id.
      - name: overall_view_rank
        description: The place by views over all channels, from 1. Ties go by video id.
