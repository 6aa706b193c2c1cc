models:
  - name: dim_vessels
    description: >
      One row per version of a ship that AIS has heard (SCD type 2). A new MMSI, name, call sign,
      type or size starts one.
    config:
      meta:
        key: [vessel_version_key]
        indexed: [vessel_key]
    data_tests:
      - unique_key:
          arguments: {columns: [vessel_version_key]}
    columns:
      - name: vessel_version_key
        description: The ship and the start of the version.
      - name: vessel_key
        description: "{{ doc('ocean_vessel_key') }}"
      - name: imo
        description: "{{ doc('ocean_imo') }}"
      - name: mmsi
        description: "{{ doc('ocean_mmsi') }}"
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
      - name: effective_from
        description: When the version was first heard, in UTC.
      - name: effective_to
        description: "{{ doc('ocean_effective_to') }}"
      - name: is_current
        description: "{{ doc('ocean_is_current') }}"
      - name: is_synthetic
        description: "{{ doc('ocean_is_synthetic') }}"
