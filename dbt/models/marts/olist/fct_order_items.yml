models:
  - name: fct_order_items
    description: >
      One row per unit of a product in an order. It is incremental, and always equals a full
      refresh.
    config:
      meta:
        indexed: [order_id, product_id, seller_id, order_purchase_date_key]
    data_tests:
      - reconciles:
          name: fct_order_items_reconciles_with_bronze
          arguments:
            to: source('olist', 'order_items')
            totals:
              count(*): count(*)
              sum(price): sum(price::numeric)
              sum(freight_value): sum(freight_value::numeric)
    columns:
      - name: order_item_key
        description: The order id and the item id, joined by a hyphen.
        data_tests: [unique, not_null]
      - name: order_id
        description: "{{ doc('olist_order_id') }}"
        data_tests:
          - relationships:
              arguments: {to: ref('fct_orders'), field: order_id}
      - name: order_item_id
        description: "{{ doc('olist_order_item_id') }}"
      - name: customer_id
        description: "{{ doc('olist_customer_id') }}"
        data_tests:
          - relationships:
              arguments: {to: ref('dim_customers'), field: customer_id}
      - name: product_id
        description: "{{ doc('olist_product_id') }}"
        data_tests:
          - relationships:
              arguments: {to: ref('dim_products'), field: product_id}
      - name: seller_id
        description: "{{ doc('olist_seller_id') }}"
        data_tests:
          - relationships:
              arguments: {to: ref('dim_sellers'), field: seller_id}
      - name: order_purchase_date_key
        description: "{{ doc('olist_order_purchase_date_key') }}"
        data_tests:
          - relationships:
              arguments: {to: ref('dim_date'), field: date_key}
      - name: order_status
        description: "{{ doc('olist_order_status') }}"
      - name: order_purchase_timestamp
        description: "{{ doc('olist_order_purchase_timestamp') }}"
      - name: price
        description: "{{ doc('olist_price') }}"
      - name: freight_value
        description: "{{ doc('olist_freight_value') }}"
      - name: item_total_value
        description: Price plus freight, in BRL.
      - name: delivery_days
        description: "{{ doc('olist_delivery_days') }}"
      - name: delivery_vs_estimate_days
        description: "{{ doc('olist_delivery_vs_estimate_days') }}"
      - name: counts_as_revenue
        description: "{{ doc('olist_counts_as_revenue') }}"
