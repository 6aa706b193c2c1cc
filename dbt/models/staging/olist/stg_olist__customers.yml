models:
  - name: stg_olist__customers
    description: One row per customer id. Olist gives each order its own.
    columns:
      - name: customer_id
        description: "{{ doc('olist_customer_id') }}"
      - name: customer_unique_id
        description: "{{ doc('olist_customer_unique_id') }}"
        data_tests: [not_null]
      - name: customer_zip_code_prefix
        description: "{{ doc('olist_customer_zip_code_prefix') }}"
      - name: customer_city
        description: "{{ doc('olist_customer_city') }}"
      - name: customer_state
        description: "{{ doc('olist_customer_state') }}"
