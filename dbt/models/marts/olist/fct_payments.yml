models:
  - name: fct_payments
    description: One row per payment of an order.
    config:
      meta:
        key: [order_id, payment_sequential]
    data_tests:
      - unique_key:
          arguments: {columns: [order_id, payment_sequential]}
      - reconciles:
          name: fct_payments_reconciles_with_bronze
          arguments:
            to: source('olist', 'order_payments')
            totals:
              count(*): count(*)
              sum(payment_value): sum(payment_value::numeric)
    columns:
      - name: order_id
        description: "{{ doc('olist_order_id') }}"
        data_tests:
          - relationships:
              arguments: {to: ref('fct_orders'), field: order_id}
      - name: payment_sequential
        description: "{{ doc('olist_payment_sequential') }}"
      - name: payment_type
        description: "{{ doc('olist_payment_type') }}"
      - name: payment_installments
        description: "{{ doc('olist_payment_installments') }}"
      - name: payment_value
        description: "{{ doc('olist_payment_value') }}"
