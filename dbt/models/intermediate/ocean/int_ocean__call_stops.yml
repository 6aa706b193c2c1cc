models:
  - name: int_ocean__call_stops
    description: One row per stop that is part of a call, or at anchor with no berth after it yet.
    columns:
      - name: vessel_key
        description: "{{ doc('ocean_vessel_key') }}"
      - name: stop_number
        description: "{{ doc('ocean_stop_number') }}"
      - name: call_number
        description: The call's place among its ship's.
      - name: imo
        description: "{{ doc('ocean_imo') }}"
      - name: mmsi
        description: "{{ doc('ocean_mmsi') }}"
      - name: is_synthetic
        description: "{{ doc('ocean_is_synthetic') }}"
      - name: unlocode
        description: The port of the call. NULL if the ship has not berthed since.
      - name: is_berth
        description: "{{ doc('ocean_is_berth') }}"
      - name: start_ts
        description: "{{ doc('ocean_start_ts') }}"
      - name: end_ts
        description: "{{ doc('ocean_end_ts') }}"
      - name: latitude
        description: "{{ doc('ocean_latitude') }}"
      - name: longitude
        description: "{{ doc('ocean_longitude') }}"
      - name: is_start_seen
        description: "{{ doc('ocean_is_start_seen') }}"
      - name: is_end_seen
        description: "{{ doc('ocean_is_end_seen') }}"
      - name: silences_at_start
        description: "{{ doc('ocean_silences_at_start') }}"
      - name: silences_at_end
        description: "{{ doc('ocean_silences_at_end') }}"
