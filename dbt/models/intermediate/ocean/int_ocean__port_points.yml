models:
  - name: int_ocean__port_points
    description: One row per point that a berth can be matched to.
    columns:
      - name: list_name
        description: "{{ doc('ocean_list_name') }}"
      - name: unlocode
        description: "{{ doc('ocean_unlocode') }}"
      - name: port_name
        description: "{{ doc('ocean_port_name') }}"
      - name: latitude
        description: "{{ doc('ocean_latitude') }}"
      - name: longitude
        description: "{{ doc('ocean_longitude') }}"
      - name: reach_km
        description: How far from the point its berths can lie.
      - name: area
        description: The box of longitudes and latitudes round that reach.
