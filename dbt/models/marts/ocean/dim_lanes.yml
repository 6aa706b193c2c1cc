models:
  - name: dim_lanes
    description: One row per ordered pair of ports that is booked, scheduled, sailed or routed.
    config:
      meta:
        key: [lane_key]
    data_tests:
      - unique_key:
          arguments: {columns: [lane_key]}
    columns:
      - name: lane_key
        description: "{{ doc('ocean_lane_key') }}"
      - name: origin_unlocode
        description: "{{ doc('ocean_origin_unlocode') }}"
        data_tests:
          - relationships:
              arguments: {to: ref('dim_ports'), field: unlocode}
      - name: dest_unlocode
        description: "{{ doc('ocean_dest_unlocode') }}"
        data_tests:
          - relationships:
              arguments: {to: ref('dim_ports'), field: unlocode}
      - name: origin_name
        description: The origin's name.
      - name: dest_name
        description: The destination's name.
      - name: lane_name
        description: Both names, as in `Shanghai to Rotterdam`.
      - name: is_booked
        description: Whether a booking uses it.
      - name: is_scheduled
        description: Whether a schedule has it.
      - name: is_sailed
        description: Whether AIS shows a ship sailing it.
      - name: is_routed
        description: Whether it is in `mart_reroute_impact`, as a booked, scheduled or default lane.
      - name: trade_value_usd
        description: "{{ doc('ocean_trade_value_usd') }}"
      - name: trade_year
        description: "{{ doc('ocean_trade_year') }}"
      - name: has_synthetic_priors
        description: "{{ doc('ocean_has_synthetic_priors') }}"
