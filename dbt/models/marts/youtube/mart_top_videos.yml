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

unit_tests:
  - name: youtube_ranks_are_per_channel_with_no_ties
    model: mart_top_videos
    given:
      - input: ref('mart_engagement_rate')
        rows:
          - {video_id: b, channel_id: x, video_views: 5}
          - {video_id: a, channel_id: x, video_views: 5}
          - {video_id: c, channel_id: x, video_views: null}
          - {video_id: d, channel_id: y, video_views: 9}
    expect:
      rows:
        - {video_id: a, view_rank: 1, overall_view_rank: 2}
        - {video_id: b, view_rank: 2, overall_view_rank: 3}
        - {video_id: d, view_rank: 1, overall_view_rank: 1}
