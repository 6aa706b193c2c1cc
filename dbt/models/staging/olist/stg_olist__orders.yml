models:
  - name: stg_olist__orders
    description: One row per order.
    columns:
      - name: order_id
        description: "{{ doc('olist_order_id') }}"
        data_tests: [unique]
      - name: customer_id
        description: "{{ doc('olist_customer_id') }}"
        data_tests: [not_null]
      - name: order_status
        description: "{{ doc('olist_order_status') }}"
        data_tests:
          - not_null
          - accepted_values:
              arguments:
                values:
                  [created, approved, invoiced, processing, shipped, delivered, canceled, unavailable]
      - name: order_purchase_timestamp
        description: "{{ doc('olist_order_purchase_timestamp') }}"
        data_tests: [not_null]
      - name: order_approved_at
        description: "{{ doc('olist_order_approved_at') }}"
      - name: order_delivered_carrier_date
        description: "{{ doc('olist_order_delivered_carrier_date') }}"
      - name: order_delivered_customer_date
        description: "{{ doc('olist_order_delivered_customer_date') }}"
      - name: order_estimated_delivery_date
        description: "{{ doc('olist_order_estimated_delivery_date') }}"
