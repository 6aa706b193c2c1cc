models:
  - name: mart_monthly_revenue
    description: One row per month of purchase that has revenue.
    columns:
      - name: month
        description: The month's first day.
        data_tests: [unique, not_null]
      - name: revenue
        description: "{{ doc('olist_revenue') }}"
      - name: items
        description: The number of items behind the revenue.

unit_tests:
  - name: olist_revenue_leaves_out_what_does_not_count
    model: mart_monthly_revenue
    given:
      - input: ref('fct_order_items')
        rows:
          - {order_purchase_timestamp: "2018-01-31 23:59", price: 10, counts_as_revenue: true}
          - {order_purchase_timestamp: "2018-01-05 10:00", price: 99, counts_as_revenue: false}
    expect:
      rows:
        - {month: 2018-01-01, revenue: "10.00", items: 1}
