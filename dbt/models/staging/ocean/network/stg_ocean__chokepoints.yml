models:
  - name: stg_ocean__chokepoints
    description: One row per chokepoint.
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
