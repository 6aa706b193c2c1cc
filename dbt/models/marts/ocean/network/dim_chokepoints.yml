models:
  - name: dim_chokepoints
    description: One row per chokepoint.
    config:
      meta:
        key: [chokepoint_key]
    data_tests:
      - unique_key:
          arguments: {columns: [chokepoint_key]}
    columns:
      - name: chokepoint_key
        description: "{{ doc('network_chokepoint_key') }}"
      - name: chokepoint_name
        description: "{{ doc('network_chokepoint_name') }}"
      - name: kind
        description: "{{ doc('network_kind') }}"
      - name: latitude
        description: "{{ doc('network_latitude') }}"
      - name: longitude
        description: "{{ doc('network_longitude') }}"
