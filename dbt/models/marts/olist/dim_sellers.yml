models:
  - name: dim_sellers
    description: One row per seller.
    columns:
      - name: seller_id
        description: "{{ doc('olist_seller_id') }}"
        data_tests: [unique, not_null]
      - name: seller_zip_code_prefix
        description: "{{ doc('olist_seller_zip_code_prefix') }}"
      - name: seller_city
        description: "{{ doc('olist_seller_city') }}"
      - name: seller_state
        description: "{{ doc('olist_seller_state') }}"
      - name: latitude
        description: "{{ doc('olist_latitude') }}"
      - name: longitude
        description: "{{ doc('olist_longitude') }}"
