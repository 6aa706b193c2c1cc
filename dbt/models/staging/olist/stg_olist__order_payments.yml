models:
  - name: stg_olist__order_payments
    description: One row per payment of an order.
    columns:
      - name: order_id
        description: "{{ doc('olist_order_id') }}"
      - name: payment_sequential
        description: "{{ doc('olist_payment_sequential') }}"
      - name: payment_type
        description: "{{ doc('olist_payment_type') }}"
        data_tests:
          - not_null
          - accepted_values:
              arguments:
                values: [credit_card, boleto, voucher, debit_card, not_defined]
      - name: payment_installments
        description: "{{ doc('olist_payment_installments') }}"
      - name: payment_value
        description: "{{ doc('olist_payment_value') }}"
        data_tests: [not_null]
