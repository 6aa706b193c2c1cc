models:
  - name: stg_olist__order_reviews
    description: One row per review and order.
    columns:
      - name: review_id
        description: "{{ doc('olist_review_id') }}"
      - name: order_id
        description: "{{ doc('olist_order_id') }}"
      - name: review_score
        description: "{{ doc('olist_review_score') }}"
        data_tests:
          - not_null
          - accepted_values:
              arguments:
                values: [1, 2, 3, 4, 5]
                quote: false
      - name: review_comment_title
        description: "{{ doc('olist_review_comment_title') }}"
      - name: review_comment_message
        description: "{{ doc('olist_review_comment_message') }}"
      - name: review_creation_date
        description: "{{ doc('olist_review_creation_date') }}"
      - name: review_answer_timestamp
        description: "{{ doc('olist_review_answer_timestamp') }}"
