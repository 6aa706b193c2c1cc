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

unit_tests:
  - name: olist_points_abroad_do_not_move_a_zip_centre
    model: int_olist__zip_centres
    given:
      - input: ref('stg_olist__geolocation')
        rows:
          - {geolocation_zip_code_prefix: "01001", geolocation_lat: -23, geolocation_lng: -46}
          - {geolocation_zip_code_prefix: "01001", geolocation_lat: -24, geolocation_lng: -47}
          - {geolocation_zip_code_prefix: "01001", geolocation_lat: 41, geolocation_lng: -8}
          - {geolocation_zip_code_prefix: "01002", geolocation_lat: 41, geolocation_lng: -8}
          - {geolocation_zip_code_prefix: "99999", geolocation_lat: -2354562, geolocation_lng: -46}
    expect:
      rows:
        - {zip_code_prefix: "01001", latitude: -23.5, longitude: -46.5}
        - {zip_code_prefix: "01002", latitude: -23.5, longitude: -46.5}
        - {zip_code_prefix: "99999", latitude: null, longitude: null}
