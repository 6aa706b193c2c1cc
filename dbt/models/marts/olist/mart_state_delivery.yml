models:
  - name: mart_state_delivery
    description: >
      One row per state, over its delivered orders. Each order counts once, however many items it
      has.
    columns:
      - name: customer_state
        description: The delivery state's two-letter code, or `unknown`.
        data_tests: [unique, not_null]
      - name: orders
        description: Orders with the status `delivered` and a delivery date.
      - name: avg_delivery_days
        description: Their mean days from purchase to delivery.
      - name: late_orders
        description: Those that arrived on a later day than promised.
