models:
  - name: int_olist__zip_centres
    description: >
      One row per zip prefix, at the mean of its points in Brazil. A prefix whose points all lie
      abroad takes the mean of the prefixes that share its first three digits.
    columns:
      - name: zip_code_prefix
        description: The first five digits of the postcode, as text.
      - name: latitude
        description: "{{ doc('olist_latitude') }}"
      - name: longitude
        description: "{{ doc('olist_longitude') }}"
