models:
  - name: dim_date
    description: One row per day, from the first purchase to the last.
    columns:
      - name: date_key
        description: The day as a number, such as 20180815.
        data_tests: [unique, not_null]
      - name: date
        description: The day.
      - name: year
        description: The calendar year.
      - name: quarter
        description: The quarter, from 1 to 4.
      - name: month
        description: The month, from 1 to 12.
      - name: month_name
        description: The month's English name.
      - name: day_of_month
        description: The day of the month.
      - name: day_of_week
        description: The ISO day of the week, from 1 (Monday) to 7.
      - name: day_name
        description: The day's English name.
      - name: iso_week
        description: The ISO week, from 1 to 53.
      - name: iso_year
        description: The year that the ISO week belongs to. Group weeks by this, not by `year`.
      - name: is_weekend
        description: Whether it is a Saturday or a Sunday.

unit_tests:
  - name: olist_days_cover_every_purchase_and_know_their_iso_year
    model: dim_date
    given:
      - input: ref('int_olist__orders')
        rows:
          - {order_purchase_timestamp: "2016-12-31 23:00"}
          - {order_purchase_timestamp: "2017-01-02 01:00"}
    expect:
      rows:
        - {date_key: 20161231, iso_year: 2016, iso_week: 52, is_weekend: true}
        - {date_key: 20170101, iso_year: 2016, iso_week: 52, is_weekend: true}
        - {date_key: 20170102, iso_year: 2017, iso_week: 1, is_weekend: false}
