models:
  - name: stg_olist__order_items
    description: One row per unit of a product in an order.
    columns:
      - name: order_id
        description: "{{ doc('olist_order_id') }}"
      - name: order_item_id
        description: "{{ doc('olist_order_item_id') }}"
      - name: product_id
        description: "{{ doc('olist_product_id') }}"
        data_tests: [not_null]
      - name: seller_id
        description: "{{ doc('olist_seller_id') }}"
        data_tests: [not_null]
      - name: shipping_limit_date
        description: "{{ doc('olist_shipping_limit_date') }}"
      - name: price
        description: "{{ doc('olist_price') }}"
        data_tests: [not_null]
      - name: freight_value
        description: "{{ doc('olist_freight_value') }}"
        data_tests: [not_null]
