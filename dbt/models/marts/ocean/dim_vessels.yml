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

unit_tests:
  - name: a_changed_detail_starts_a_version_and_a_missing_one_does_not
    model: dim_vessels
    given:
      - input: ref('int_ocean__ship_days')
        format: csv
        rows: |
          day,vessel_key,mmsi,vessel_name,call_sign,first_ts
          2024-01-04,A,1,FIRST,,2024-01-04
          2024-01-01,A,1,FIRST,,2024-01-01
          2024-01-02,A,1,,QS1,2024-01-02
          2024-01-03,A,1,SECOND,,2024-01-03
    expect:
      format: csv
      rows: |
        vessel_name,call_sign,effective_from,effective_to,is_current
        FIRST,QS1,2024-01-01,2024-01-03,false
        SECOND,QS1,2024-01-03,2024-01-04,false
        FIRST,QS1,2024-01-04,,true
