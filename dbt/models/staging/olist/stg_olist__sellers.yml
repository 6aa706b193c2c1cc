models:
  - name: stg_olist__sellers
    description: One row per seller.
    columns:
      - name: seller_id
        description: "{{ doc('olist_seller_id') }}"
      - name: seller_zip_code_prefix
        description: "{{ doc('olist_seller_zip_code_prefix') }}"
      - name: seller_city
        description: "{{ doc('olist_seller_city') }}"
      - name: seller_state
        description: "{{ doc('olist_seller_state') }}"
