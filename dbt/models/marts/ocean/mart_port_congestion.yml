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
