models:
  - name: int_ocean__ship_days
    description: >
      One row per file, day, MMSI and set of ship details, with the ship that it belongs to.
    columns:
      - name: day
        description: "{{ doc('ocean_day') }}"
      - name: inputs
        description: "{{ doc('ocean_inputs') }}"
      - name: mmsi
        description: "{{ doc('ocean_mmsi') }}"
      - name: is_synthetic
        description: "{{ doc('ocean_is_synthetic') }}"
      - name: day_imo
        description: "{{ doc('ocean_day_imo') }}"
      - name: reported_imo
        description: "{{ doc('ocean_reported_imo') }}"
      - name: reported_name
        description: The name as it was written.
      - name: vessel_key
        description: "{{ doc('ocean_vessel_key') }}"
      - name: imo
        description: "{{ doc('ocean_imo') }}"
      - name: vessel_name
        description: "{{ doc('ocean_vessel_name') }}"
      - name: call_sign
        description: "{{ doc('ocean_call_sign') }}"
      - name: vessel_type
        description: "{{ doc('ocean_vessel_type') }}"
      - name: length_m
        description: "{{ doc('ocean_length_m') }}"
      - name: width_m
        description: "{{ doc('ocean_width_m') }}"
      - name: first_ts
        description: "{{ doc('ocean_first_ts') }}"
      - name: last_ts
        description: "{{ doc('ocean_last_ts') }}"
