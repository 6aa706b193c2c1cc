models:
  - name: int_ocean__carrier_lanes
    description: One row per carrier and lane that is in the bookings or the schedules.
    config:
      materialized: table
    columns:
      - name: scac
        description: "{{ doc('ocean_scac') }}"
      - name: lane_key
        description: "{{ doc('ocean_lane_key') }}"
      - name: booked_teu
        description: The TEU of the carrier's bookings on the lane, without cancelled ones.

unit_tests:
  - name: cancelled_bookings_and_schedules_add_lanes_but_no_teu
    model: int_ocean__carrier_lanes
    given:
      - input: ref('fct_bookings')
        rows:
          - {scac: MAEU, lane_key: CNSHA-NLRTM, teu: 2, is_cancelled: false}
          - {scac: MAEU, lane_key: CNSHA-NLRTM, teu: 4, is_cancelled: false}
          - {scac: MAEU, lane_key: CNSHA-NLRTM, teu: 40, is_cancelled: true}
      - input: ref('int_ocean__schedules')
        rows:
          - {scac: MAEU, lane_key: CNSHA-NLRTM}
          - {scac: MAEU, lane_key: NLRTM-USNYC}
    expect:
      rows:
        - {scac: MAEU, lane_key: CNSHA-NLRTM, booked_teu: "6.00"}
        - {scac: MAEU, lane_key: NLRTM-USNYC, booked_teu: "0.00"}
