models:
  - name: fct_port_calls
    description: >
      One row per stay of a ship at a port's berths. Sailing past, or only anchoring, is no call.
    config:
      meta:
        key: [call_key]
        indexed: [vessel_key, [unlocode, arrival_ts]]
    data_tests:
      - unique_key:
          arguments: {columns: [call_key]}
      - holds:
          name: fct_port_calls_run_forward
          arguments:
            conditions:
              - berth_hours > 0
              - anchorage_hours >= 0
    columns:
      - name: call_key
        description: The ship, port, MMSI and time of arrival.
      - name: vessel_key
        description: "{{ doc('ocean_vessel_key') }}"
        data_tests:
          - relationships:
              arguments: {to: ref('dim_vessels'), field: vessel_key}
      - name: mmsi
        description: "{{ doc('ocean_mmsi') }}"
      - name: imo
        description: "{{ doc('ocean_imo') }}"
      - name: vessel_name
        description: The ship's name when it arrived.
      - name: scac
        description: The carrier that ran the ship when it left, by the fleet list.
      - name: unlocode
        description: "{{ doc('ocean_unlocode') }}"
        data_tests:
          - relationships:
              arguments: {to: ref('dim_ports'), field: unlocode}
      - name: arrival_ts
        description: When the ship came to rest at the berth, in UTC.
      - name: departure_ts
        description: When it was last at the berth, in UTC.
      - name: berth_hours
        description: From arrival to departure, moves between berths included.
      - name: anchorage_hours
        description: >
          The time seen at anchor before this berth. NULL if the ship was first heard at the berth.
      - name: is_complete
        description: >
          Whether arrival and departure were seen, with no long silence between them. Leave other
          calls out of averages.
      - name: is_wait_complete
        description: Whether the whole wait was seen. If not, anchorage_hours is a lower bound.
      - name: is_arrival_seen
        description: Whether the ship was heard shortly before it arrived.
      - name: is_departure_seen
        description: Whether the ship was heard shortly after it left.
      - name: follows_silence
        description: Whether there was a long silence since the ship's previous call.
      - name: latitude
        description: The first berth's latitude.
      - name: longitude
        description: The first berth's longitude.
      - name: is_synthetic
        description: "{{ doc('ocean_is_synthetic') }}"
