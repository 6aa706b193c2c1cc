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

unit_tests:
  - name: youtube_months_leave_hidden_counts_out
    model: mart_monthly_aggregates
    given:
      - input: ref('mart_engagement_rate')
        format: csv
        rows: |
          published_at,video_views,likes_count,engagement_rate_pct
          2026-01-01 00:00:00,100,2,2
          2026-01-31 23:59:59,301,12,4
          2026-01-15 00:00:00,,,
          2026-02-01 00:00:00,50,,
    expect:
      format: csv
      rows: |
        publish_month,videos_published,total_views,total_likes,avg_views_per_video,avg_engagement_rate_pct
        2026-01-01,3,401,14,200.50,3.0000
        2026-02-01,1,50,,50.00,
