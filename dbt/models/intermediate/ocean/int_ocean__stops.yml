models:
  - name: int_ocean__stops
    description: One row per time that a ship stayed at one spot.
    columns:
      - name: vessel_key
        description: "{{ doc('ocean_vessel_key') }}"
      - name: stop_number
        description: "{{ doc('ocean_stop_number') }}"
      - name: imo
        description: "{{ doc('ocean_imo') }}"
      - name: mmsi
        description: "{{ doc('ocean_mmsi') }}"
      - name: is_synthetic
        description: "{{ doc('ocean_is_synthetic') }}"
      - name: unlocode
        description: The berth's port. NULL at anchor, or far from any known port.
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
      - name: absences
        description: How often the ship has been out of hearing for days, up to this stop.
      - name: silences_at_start
        description: "{{ doc('ocean_silences_at_start') }}"
      - name: silences_at_end
        description: "{{ doc('ocean_silences_at_end') }}"
