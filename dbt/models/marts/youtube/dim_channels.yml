models:
  - name: dim_channels
    description: >
      One row per channel, as of its latest snapshot. What only the API gives is null for a channel
      that is known from dropped-in extracts alone.
    columns:
      - name: channel_id
        description: "{{ doc('youtube_channel_id') }}"
        data_tests: [unique, not_null]
      - name: channel_title
        description: "{{ doc('youtube_channel_title') }}"
      - name: channel_handle
        description: "{{ doc('youtube_channel_handle') }}"
      - name: subscriber_count
        description: "{{ doc('youtube_subscriber_count') }}"
      - name: channel_views
        description: "{{ doc('youtube_channel_views') }}"
      - name: stated_videos
        description: "{{ doc('youtube_stated_videos') }}"
      - name: available_videos
        description: The videos in the latest snapshot. YouTube lists about 20,000 at most.
      - name: first_snapshot_date
        description: The day of the earliest stored snapshot.
      - name: latest_snapshot_date
        description: The day of the latest snapshot, which the marts show.
