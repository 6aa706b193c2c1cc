models:
  - name: fct_voyage_legs
    description: One row per passage from a ship's call to its next call at another port.
    config:
      meta:
        key: [leg_key]
        indexed: [vessel_key, lane_key, scac]
    data_tests:
      - unique_key:
          arguments: {columns: [leg_key]}
    columns:
      - name: leg_key
        description: The key of the call that the leg starts from.
        data_tests:
          - relationships:
              arguments: {to: ref('fct_port_calls'), field: call_key}
      - name: dest_call_key
        description: The key of the call that it ends at.
      - name: vessel_key
        description: "{{ doc('ocean_vessel_key') }}"
      - name: mmsi
        description: "{{ doc('ocean_mmsi') }}"
      - name: imo
        description: "{{ doc('ocean_imo') }}"
      - name: scac
        description: The carrier that scheduled the leg, else the one in the fleet list.
        data_tests:
          - relationships:
              arguments: {to: ref('dim_carriers'), field: scac}
      - name: service
        description: "{{ doc('ocean_service') }}"
      - name: voyage
        description: "{{ doc('ocean_voyage') }}"
      - name: origin_unlocode
        description: "{{ doc('ocean_origin_unlocode') }}"
      - name: dest_unlocode
        description: "{{ doc('ocean_dest_unlocode') }}"
      - name: lane_key
        description: "{{ doc('ocean_lane_key') }}"
        data_tests:
          - relationships:
              arguments: {to: ref('dim_lanes'), field: lane_key}
      - name: departure_ts
        description: When the ship left the origin's berth, in UTC.
      - name: arrival_ts
        description: When it reached the destination's berth, in UTC.
      - name: transit_hours
        description: From berth to berth, waiting at anchor included.
      - name: distance_nm
        description: >
          The distance by sea, in nautical miles. NULL unless both ports are gateways or in the
          business files.
      - name: etd
        description: "{{ doc('ocean_etd') }}"
      - name: eta
        description: "{{ doc('ocean_eta') }}"
      - name: schedule_delta_hours
        description: >
          Arrival less the planned arrival, so late is positive. NULL with no matching schedule.
      - name: is_complete
        description: >
          Whether both ends were seen, with no long silence between them. Leave other legs out of
          averages.
      - name: is_synthetic
        description: "{{ doc('ocean_is_synthetic') }}"
