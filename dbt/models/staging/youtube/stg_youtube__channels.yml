models:
  - name: stg_youtube__channels
    description: One row per fetched channel and snapshot day.
    data_tests:
      - unique_key:
          name: stg_youtube__channels_has_each_channel_once_a_day
          arguments: {columns: [channel_id, snapshot_date]}
    columns:
      - name: channel_id
        description: YouTube's id of the channel.
      - name: snapshot_date
        description: "{{ doc('youtube_snapshot_date') }}"
      - name: channel_title
        description: The channel's name on that day.
      - name: channel_handle
        description: "{{ doc('youtube_channel_handle') }}"
      - name: subscriber_count
        description: "{{ doc('youtube_subscriber_count') }}"
      - name: channel_views
        description: "{{ doc('youtube_channel_views') }}"
      - name: stated_videos
        description: "{{ doc('youtube_stated_videos') }}"
