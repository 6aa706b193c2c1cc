models:
  - name: mart_eta_reliability
    description: One row per carrier and lane, over the complete legs that match a schedule.
    config:
      meta:
        key: [scac, lane_key, is_synthetic]
    data_tests:
      - unique_key:
          arguments: {columns: [scac, lane_key, is_synthetic]}
    columns:
      - name: scac
        description: "{{ doc('ocean_scac') }}"
      - name: carrier_name
        description: The carrier's current name.
      - name: lane_key
        description: "{{ doc('ocean_lane_key') }}"
      - name: origin_unlocode
        description: "{{ doc('ocean_origin_unlocode') }}"
      - name: dest_unlocode
        description: "{{ doc('ocean_dest_unlocode') }}"
      - name: legs
        description: How many legs were measured.
      - name: on_time_legs
        description: Those that reached the berth within 24 hours of the schedule, early or late.
      - name: on_time_pct
        description: Their share, from 0 to 100.
      - name: mean_delay_hours
        description: The mean of arrival less planned arrival. Early legs count as negative.
      - name: p90_delay_hours
        description: The 90th percentile of that delay.
      - name: mean_transit_hours
        description: The mean time from berth to berth.
      - name: is_synthetic
        description: "{{ doc('ocean_is_synthetic') }}"

unit_tests:
  - name: on_time_is_a_day_either_way_and_incomplete_legs_do_not_count
    model: mart_eta_reliability
    given:
      - input: ref('dim_carriers')
        rows: []
      - input: ref('fct_voyage_legs')
        format: csv
        rows: |
          scac,schedule_delta_hours,is_complete
          AAAA,-25,true
          AAAA,-24,true
          AAAA,24,true
          AAAA,34,true
          AAAA,500,false
          AAAA,,true
    expect:
      rows:
        - {legs: 4, on_time_pct: "50.0", mean_delay_hours: "2.25", p90_delay_hours: "31.00"}
