models:
  - name: mart_monthly_aggregates
    description: >
      One row per channel and month in which it published, from its latest snapshot. Hidden counts
      are left out of totals and averages, which are null if all are hidden.
    config:
      meta:
        key: [channel_id, publish_month]
    data_tests:
      - unique_key:
          name: mart_monthly_aggregates_has_each_month_once
          arguments: {columns: [channel_id, publish_month]}
      - reconciles:
          name: mart_monthly_aggregates_add_up
          arguments:
            to: ref('mart_engagement_rate')
            totals:
              sum(videos_published): count(*)
              sum(total_views): sum(video_views)
    columns:
      - name: channel_id
        description: "{{ doc('youtube_channel_id') }}"
      - name: channel_title
        description: "{{ doc('youtube_channel_title') }}"
      - name: publish_month
        description: The month's first day, in UTC.
      - name: videos_published
        description: The month's videos that are still available.
      - name: total_views
        description: Their views so far.
      - name: total_likes
        description: Their likes so far.
      - name: total_comments
        description: Their comments so far.
      - name: avg_views_per_video
        description: The mean of their views, to two decimals.
      - name: avg_engagement_rate_pct
        description: The mean of their engagement rates, with each video counting equally.
