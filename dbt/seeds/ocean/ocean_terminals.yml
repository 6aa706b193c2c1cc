seeds:
  - name: ocean_terminals
    description: >
      One row per circle whose berths belong to a port, whatever the lists say. Where circles
      overlap, the nearest centre wins. The shipped ones are model-labelled.
    config:
      column_types:
        unlocode: text
        terminal_name: text
        latitude: double precision
        longitude: double precision
        radius_km: double precision
    data_tests:
      - holds:
          name: ocean_terminals_are_circles
          arguments:
            conditions:
              - num_nulls(unlocode, latitude, longitude, radius_km) = 0
              - abs(latitude) <= 90 and abs(longitude) <= 180 and radius_km > 0
    columns:
      - name: unlocode
        description: "{{ doc('ocean_unlocode') }}"
      - name: terminal_name
        description: What lies in the circle.
      - name: latitude
        description: "{{ doc('ocean_latitude') }}"
      - name: longitude
        description: "{{ doc('ocean_longitude') }}"
      - name: radius_km
        description: The circle's radius.
