models:
  - name: stg_olist__geolocation
    description: >
      One row per observed point of a zip prefix. Points repeat, and a few lie outside Brazil.
    columns:
      - name: geolocation_zip_code_prefix
        description: "{{ doc('olist_geolocation_zip_code_prefix') }}"
      - name: geolocation_lat
        description: "{{ doc('olist_geolocation_lat') }}"
      - name: geolocation_lng
        description: "{{ doc('olist_geolocation_lng') }}"
      - name: geolocation_city
        description: "{{ doc('olist_geolocation_city') }}"
      - name: geolocation_state
        description: "{{ doc('olist_geolocation_state') }}"
