models:
  - name: dim_products
    description: One row per product.
    columns:
      - name: product_id
        description: "{{ doc('olist_product_id') }}"
        data_tests: [unique, not_null]
      - name: product_category
        description: "{{ doc('olist_product_category') }}"
      - name: product_category_pt
        description: "{{ doc('olist_product_category_pt') }}"
      - name: product_name_length
        description: "{{ doc('olist_product_name_length') }}"
      - name: product_description_length
        description: "{{ doc('olist_product_description_length') }}"
      - name: product_photos_qty
        description: "{{ doc('olist_product_photos_qty') }}"
      - name: product_weight_g
        description: "{{ doc('olist_product_weight_g') }}"
      - name: product_length_cm
        description: "{{ doc('olist_product_length_cm') }}"
      - name: product_height_cm
        description: "{{ doc('olist_product_height_cm') }}"
      - name: product_width_cm
        description: "{{ doc('olist_product_width_cm') }}"
