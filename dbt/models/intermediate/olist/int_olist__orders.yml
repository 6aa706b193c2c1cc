models:
  - name: int_olist__orders
    description: One row per order, with the delivery and revenue rules that the facts share.
    columns:
      - name: order_id
        description: "{{ doc('olist_order_id') }}"
      - name: customer_id
        description: "{{ doc('olist_customer_id') }}"
      - name: order_status
        description: "{{ doc('olist_order_status') }}"
      - name: order_purchase_timestamp
        description: "{{ doc('olist_order_purchase_timestamp') }}"
      - name: order_delivered_customer_date
        description: "{{ doc('olist_order_delivered_customer_date') }}"
      - name: order_estimated_delivery_date
        description: "{{ doc('olist_order_estimated_delivery_date') }}"
      - name: order_purchase_date_key
        description: "{{ doc('olist_order_purchase_date_key') }}"
      - name: delivery_days
        description: "{{ doc('olist_delivery_days') }}"
      - name: delivery_vs_estimate_days
        description: "{{ doc('olist_delivery_vs_estimate_days') }}"
      - name: counts_as_revenue
        description: "{{ doc('olist_counts_as_revenue') }}"
