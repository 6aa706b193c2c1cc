models:
  - name: mart_port_congestion
    description: >
      One row per port and UTC day on which a ship lay there. Waits and stays are those of the
      complete calls that arrived that day, and a call with no wait counts as 0.
    config:
      meta:
        key: [unlocode, day, is_synthetic]
    data_tests:
      - unique_key:
          arguments: {columns: [unlocode, day, is_synthetic]}
      - reconciles:
          name: mart_port_congestion_counts_every_call
          arguments:
            to: ref('fct_port_calls')
            totals:
              sum(calls): count(*)
    columns:
      - name: unlocode
        description: "{{ doc('ocean_unlocode') }}"
      - name: port_name
        description: "{{ doc('ocean_port_name') }}"
      - name: day
        description: "{{ doc('ocean_day') }}"
      - name: calls
        description: The calls that began, or were first heard, that day.
      - name: complete_calls
        description: Those of them that are complete.
      - name: ships_at_anchor
        description: The ships at anchor at some time that day which then berthed here.
      - name: ships_at_berth
        description: The ships at a berth at some time that day.
      - name: ships_anchored_nearby
        description: >
          The ships at anchor that day, within 100 km of this gateway and no nearer one, which have
          not berthed anywhere since.
      - name: median_wait_hours
        description: The median time at anchor.
      - name: p90_wait_hours
        description: The 90th percentile of the time at anchor.
      - name: max_wait_hours
        description: The longest time at anchor.
      - name: median_stay_hours
        description: The median time at the berth.
      - name: p90_stay_hours
        description: The 90th percentile of the time at the berth.
      - name: max_stay_hours
        description: The longest time at the berth.
      - name: is_synthetic
        description: "{{ doc('ocean_is_synthetic') }}"

unit_tests:
  - name: ships_count_on_each_day_and_only_whole_calls_are_measured
    model: mart_port_congestion
    given:
      - input: ref('dim_ports')
        rows: []
      - input: ref('int_ocean__call_stops')
        format: csv
        rows: |
          vessel_key,unlocode,is_berth,start_ts,end_ts,is_synthetic
          A,USNYC,false,2024-01-01 20:00,2024-01-02 06:00,false
          A,USNYC,true,2024-01-02 08:00,2024-01-03 04:00,false
          B,USNYC,true,2024-01-02 09:00,2024-01-02 19:00,false
          C,USNYC,true,2024-01-02 10:00,2024-01-02 12:00,false
      - input: ref('fct_port_calls')
        format: csv
        rows: |
          unlocode,arrival_ts,berth_hours,anchorage_hours,is_complete,is_wait_complete,is_synthetic
          USNYC,2024-01-02 08:00,20,10,true,true,false
          USNYC,2024-01-02 09:00,10,0,true,true,false
          USNYC,2024-01-02 10:00,2,0,false,true,false
    expect:
      format: csv
      rows: |
        day,calls,ships_at_anchor,ships_at_berth,median_wait_hours,p90_stay_hours,max_stay_hours
        2024-01-01,0,1,0,,,
        2024-01-02,3,1,3,5.00,19.00,20.00
        2024-01-03,0,0,1,,,
