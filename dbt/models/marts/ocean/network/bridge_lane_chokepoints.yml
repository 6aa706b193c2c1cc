models:
  - name: bridge_lane_chokepoints
    description: One row per lane and chokepoint that its shortest route passes when all is open.
    config:
      meta:
        key: [lane_key, chokepoint_key]
        indexed: [chokepoint_key]
    data_tests:
      - unique_key:
          arguments: {columns: [lane_key, chokepoint_key]}
    columns:
      - name: lane_key
        description: "{{ doc('ocean_lane_key') }}"
      - name: chokepoint_key
        description: "{{ doc('network_chokepoint_key') }}"
      - name: transit_order
        description: 1 for the first chokepoint that a ship on the lane passes, 2 for the next.

unit_tests:
  - name: only_the_open_routes_chokepoints_are_numbered
    model: bridge_lane_chokepoints
    given:
      - input: ref('mart_reroute_impact')
        rows:
          - {scenario_key: all_open, lane_key: A-B, passages_before: "sunda,suez,gibraltar"}
          - {scenario_key: suez, lane_key: A-B, passages_before: "sunda,suez,gibraltar"}
          - {scenario_key: all_open, lane_key: B-C, passages_before: ""}
      - input: ref('dim_chokepoints')
        rows: [{chokepoint_key: gibraltar}, {chokepoint_key: suez}]
    expect:
      rows:
        - {lane_key: A-B, chokepoint_key: suez, transit_order: 1}
        - {lane_key: A-B, chokepoint_key: gibraltar, transit_order: 2}
