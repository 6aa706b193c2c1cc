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

unit_tests:
  - name: olist_delivery_is_measured_for_delivered_orders_only
    model: int_olist__orders
    given:
      - input: ref('stg_olist__orders')
        format: csv
        rows: |
          order_id,order_status,order_purchase_timestamp,order_delivered_customer_date,order_estimated_delivery_date
          early,delivered,2018-01-01 12:00,2018-01-03 00:00,2018-01-05
          on_the_day,delivered,2018-01-01 12:00,2018-01-05 18:00,2018-01-05
          late,delivered,2018-01-01 12:00,2018-01-06 00:00,2018-01-05
          canceled,canceled,2018-01-01 12:00,2018-01-03 00:00,2018-01-05
    expect:
      rows:
        - {order_id: early, delivery_days: 1.5, delivery_vs_estimate_days: 2, counts_as_revenue: true}
        - {order_id: on_the_day, delivery_days: 4.25, delivery_vs_estimate_days: 0, counts_as_revenue: true}
        - {order_id: late, delivery_days: 4.5, delivery_vs_estimate_days: -1, counts_as_revenue: true}
        - {order_id: canceled, delivery_days: null, delivery_vs_estimate_days: null, counts_as_revenue: false}
