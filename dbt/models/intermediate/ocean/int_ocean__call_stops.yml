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

unit_tests:
  - name: a_wait_joins_the_next_call_unless_that_is_far_away
    model: int_ocean__call_stops
    given:
      - input: ref('int_ocean__stops')
        format: csv
        rows: |
          vessel_key,stop_number,unlocode,is_berth,start_ts,end_ts,latitude,longitude,absences
          A,1,,false,2024-01-01,2024-01-02,9,-80,0
          A,2,,false,2024-01-08,2024-01-09,40.5,-73.7,0
          A,3,USNYC,true,2024-01-10,2024-01-11,40.7,-74.1,0
          A,4,USNYC,true,2024-01-11 01:00,2024-01-12,40.7,-74.0,0
          A,5,,false,2024-01-13,2024-01-14,40.5,-73.7,0
    expect:
      format: csv
      rows: |
        stop_number,call_number,unlocode
        2,1,USNYC
        3,1,USNYC
        4,1,USNYC
        5,2,
