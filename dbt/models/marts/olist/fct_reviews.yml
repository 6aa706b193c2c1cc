models:
  - name: fct_reviews
    description: >
      One row per review and order. A review may cover several orders, and an order may have several
      reviews.
    config:
      meta:
        key: [order_id, review_id]
    data_tests:
      - unique_key:
          arguments: {columns: [order_id, review_id]}
      - reconciles:
          name: fct_reviews_reconciles_with_bronze
          arguments:
            to: source('olist', 'order_reviews')
            totals:
              count(*): count(*)
              sum(review_score): sum(review_score::integer)
    columns:
      - name: review_id
        description: "{{ doc('olist_review_id') }}"
      - name: order_id
        description: "{{ doc('olist_order_id') }}"
        data_tests:
          - relationships:
              arguments: {to: ref('fct_orders'), field: order_id}
      - name: review_score
        description: "{{ doc('olist_review_score') }}"
      - name: review_comment_title
        description: "{{ doc('olist_review_comment_title') }}"
      - name: review_comment_message
        description: "{{ doc('olist_review_comment_message') }}"
      - name: review_creation_date
        description: "{{ doc('olist_review_creation_date') }}"
      - name: review_answer_timestamp
        description: "{{ doc('olist_review_answer_timestamp') }}"
