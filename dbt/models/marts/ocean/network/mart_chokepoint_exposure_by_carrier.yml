models:
  - name: mart_chokepoint_exposure_by_carrier
    description: >
      One row per chokepoint and carrier in the bookings or schedules: how much of the business with
      that carrier passes it. Bookings with no carrier are left out.
    config:
      meta:
        key: [chokepoint_key, scac]
    data_tests:
      - unique_key:
          arguments: {columns: [chokepoint_key, scac]}
    columns:
      - name: chokepoint_key
        description: "{{ doc('network_chokepoint_key') }}"
      - name: chokepoint_name
        description: "{{ doc('network_chokepoint_name') }}"
      - name: scac
        description: "{{ doc('ocean_scac') }}"
        data_tests:
          - relationships:
              arguments: {to: ref('dim_carriers'), field: scac}
      - name: carrier_name
        description: The carrier's current name.
      - name: lanes
        description: The number of the carrier's booked or scheduled lanes that pass the chokepoint.
      - name: lane_share_pct
        description: Their share of all the carrier's lanes, from 0 to 100.
      - name: booked_teu
        description: The TEU booked with the carrier on those lanes, without cancelled bookings.
      - name: teu_share_pct
        description: >
          Its share of all TEU booked with the carrier, from 0 to 100. Null if none is booked.

unit_tests:
  - name: a_carriers_shares_are_of_its_own_business
    model: mart_chokepoint_exposure_by_carrier
    given:
      - input: ref('dim_chokepoints')
        rows: [{chokepoint_key: suez}]
      - input: ref('bridge_lane_chokepoints')
        rows: [{lane_key: A-B, chokepoint_key: suez}]
      - input: ref('int_ocean__carrier_lanes')
        rows:
          - {scac: MAEU, lane_key: A-B, booked_teu: 30}
          - {scac: MAEU, lane_key: B-C, booked_teu: 10}
          - {scac: MSCU, lane_key: B-C, booked_teu: 0}
      - input: ref('dim_carriers')
        rows:
          - {scac: MAEU, carrier_name: Maersk Line, is_current: false}
          - {scac: MAEU, carrier_name: Maersk, is_current: true}
          - {scac: MSCU, carrier_name: MSC, is_current: true}
    expect:
      format: csv
      rows: |
        scac,carrier_name,lanes,lane_share_pct,booked_teu,teu_share_pct
        MAEU,Maersk,1,50.0,30,75.0
        MSCU,MSC,0,0.0,0.00,
