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
