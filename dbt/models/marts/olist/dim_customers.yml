models:
  - name: dim_customers
    description: >
      One row per customer id. Olist gives each order its own, so count people by
      `customer_unique_id`.
    config:
      meta:
        indexed: [customer_unique_id]
    columns:
      - name: customer_id
        description: "{{ doc('olist_customer_id') }}"
        data_tests: [unique, not_null]
      - name: customer_unique_id
        description: "{{ doc('olist_customer_unique_id') }}"
      - name: customer_zip_code_prefix
        description: "{{ doc('olist_customer_zip_code_prefix') }}"
      - name: customer_city
        description: "{{ doc('olist_customer_city') }}"
      - name: customer_state
        description: "{{ doc('olist_customer_state') }}"
      - name: latitude
        description: "{{ doc('olist_latitude') }}"
      - name: longitude
        description: "{{ doc('olist_longitude') }}"
