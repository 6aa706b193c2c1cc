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

unit_tests:
  - name: olist_category_falls_back_to_portuguese_then_unknown
    model: dim_products
    given:
      - input: ref('stg_olist__products')
        rows:
          - {product_id: a, product_category_pt: brinquedos, product_category_en: toys}
          - {product_id: b, product_category_pt: pc_gamer}
          - {product_id: c}
    expect:
      rows:
        - {product_id: a, product_category: toys}
        - {product_id: b, product_category: pc_gamer}
        - {product_id: c, product_category: unknown}
