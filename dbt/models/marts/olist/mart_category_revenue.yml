models:
  - name: mart_category_revenue
    description: One row per product category that has revenue.
    columns:
      - name: product_category
        description: "{{ doc('olist_product_category') }}"
        data_tests: [unique, not_null]
      - name: revenue
        description: "{{ doc('olist_revenue') }}"
      - name: items
        description: The number of items behind the revenue.
